import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { hills } from "../support/comfy.js";
import { onBothGenerations, test } from "../support/dsh.js";
import { DSH_WASM } from "../support/harness.js";
import { makePackage } from "../support/packages.js";

/** Unlike `fetch`, it sends any header. */
async function status(url, headers, method = "GET") {
  const [response] = await once(request(url, { method, headers }).end(), "response");
  response.destroy();
  return response.statusCode;
}

onBothGenerations((generation) => {
  test("strangers get nothing but the one file of a signed link", async ({ dsh }) => {
    await dsh.install("web");
    await dsh.web();
    const { origin, headers } = dsh;
    const id = await dsh.add("Hills", hills());
    // Links are signed while anything serves the home.
    const served = spawn(DSH_WASM, ["--home", dsh.home, "serve", "--port", "0"]);
    await once(served.stdout, "data");
    const [link] = /\/comfyui\/.*/.exec(dsh.run(id).result.media[0].url);
    served.kill();
    const strangers = [
      { ...headers, origin: "http://127.0.0.1:1" },
      { ...headers, origin: "null" },
      { ...headers, host: "rebound.example" },
      { ...headers, "sec-fetch-site": "cross-site" },
      { ...headers, "sec-fetch-site": "same-site" },
      ...(generation === "new" ? [{}, { cookie: `${headers.cookie}x` }] : []),
    ];
    const paths = [
      "/comfyui/workflows",
      "/comfyui/config",
      "/dsh-wasm/",
      "/dsh-wasm/bridge",
      "/dsh-wasm/api/plugins",
    ];
    for (const path of paths) expect(await status(origin + path, headers), path).toBe(200);
    const [signature] = /sig=.*/.exec(link);
    for (const stranger of strangers) {
      for (const path of [
        ...paths,
        `/comfyui/workflows?${signature}`,
        link.replace("hills", "other"),
      ]) {
        for (const method of ["GET", "POST"])
          expect([401, 403]).toContain(await status(origin + path, stranger, method));
      }
      expect(await status(origin + link, stranger)).toBe(200);
      expect(await status(origin + link, stranger, "POST")).toBe(401);
    }
  });

  test("settings and credentials change live, events stream, and unloading leaves nothing", async ({
    dsh,
  }) => {
    await dsh.install("web");
    await dsh.web();
    const config = () => dsh.route("config").catch(() => ({}));
    const settings = { comfyui: { timeoutMs: 6000, apiKeyEnv: "MY_COMFY_KEY" } };
    if (generation === "old")
      writeFileSync(join(dsh.home, "settings.yaml"), JSON.stringify({ "dsh-wasm": { settings } }));
    else dsh.patch({ id: "dsh-wasm", config: { settings } });
    const before = dsh.processes();
    await expect.poll(config).toMatchObject({ timeoutMs: 6000, hasApiKey: false });
    const credentials = (refs) =>
      writeFileSync(
        join(dsh.home, ".credentials.yaml"),
        JSON.stringify(generation === "old" ? refs : { version: 1, refs }),
        { mode: 0o600 },
      );
    credentials({ MY_COMFY_KEY: "a long secret" });
    await expect.poll(config).toMatchObject({ hasApiKey: true });
    credentials({});
    await expect.poll(config).toMatchObject({ hasApiKey: false });
    expect(dsh.processes()).toEqual(before);

    const events = (await dsh.send("/comfyui/events")).body.getReader();
    expect(Buffer.from((await events.read()).value).toString()).toContain("event: reset");
    dsh.patch({ id: "dsh-wasm", disabled: true });
    await expect.poll(() => dsh.processes()).toEqual([]);
    expect(await config()).toEqual({});
    // DSH misses a change that follows another at once.
    await expect(async () => {
      dsh.patch();
      await expect.poll(config, { timeout: 10_000 }).toMatchObject({ timeoutMs: 6000 });
    }).toPass();
  });

  test("it says so if the original plugin is installed too", async ({ dsh }) => {
    await dsh.install("web");
    await dsh.install("web", makePackage({ name: "dsh-comfyui", id: "comfyui" }));
    await dsh.web();
    const problems = [expect.stringContaining("`dsh plugin remove dsh-comfyui`")];
    await expect
      .poll(async () => (await dsh.send("/dsh-wasm/bridge")).json())
      .toEqual({ plugins: [], problems });
  });

  test("a killed harness starts again, within a limit", async ({ dsh }) => {
    await dsh.install("web");
    await dsh.web();
    const owner = () => dsh.processes().find((line) => line.includes("__owner"));
    for (let kills = 0; kills < 4; kills++) {
      await expect.poll(() => dsh.route("ping").catch(String)).toEqual({ ok: true });
      const killed = owner();
      process.kill(parseInt(killed), "SIGKILL");
      await expect.poll(owner).not.toBe(killed);
    }
    await expect.poll(() => dsh.route("ping").catch(String)).toContain("in a minute");
    expect(dsh.processes()).toEqual([]);
    expect((await (await dsh.send("/dsh-wasm/bridge")).json()).problems[0]).toContain(
      "is not running",
    );
  });
});
