import { existsSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { COMFYUI_URL, comfy, hills } from "../support/comfy.js";
import { call, onBothGenerations, test, textOf } from "../support/dsh.js";
import { makePackage } from "../support/packages.js";

const toolsOf = (dsh) => dsh.requests.at(-1).tools.map((tool) => tool.function.name);

onBothGenerations(() => {
  test("the model gets tools, guidance and the picture, and a seed stays exact", async ({
    dsh,
  }) => {
    await dsh.install("headless");
    const seed = "18446744073709551615";
    writeFileSync(join(dsh.workspace, "hills.json"), JSON.stringify(hills()));
    const asked = (seed) =>
      call("comfyui_run", `{"file": "hills.json", "parameters": {"seed": ${seed}}}`);
    const text = await dsh.ask(asked(`"${seed}"`));
    expect(existsSync(/image: (.*)$/m.exec(text)?.[1]), text).toBe(true);
    const [first, last] = dsh.requests.map(({ messages }) => messages);
    expect(JSON.stringify(last)).toMatch(/"image_url":\{"url":"data:image\/\w+;base64,/);
    expect(first.map(textOf).join()).toContain("The comfyui_* tools make");
    expect(first.map(textOf).join()).toContain("dsh-comfyui-workflows");
    expect(await (await fetch(`${COMFYUI_URL}/history?max_items=1`)).text()).toContain(seed);

    expect(await dsh.ask(call("comfyui_run", { file: "../outside.json" }))).toMatch(
      /^Error: .*outside/,
    );
    expect(await dsh.ask(asked(seed))).toContain("`seed` as text");
    expect(await dsh.ask(call("comfyui_job", { action: 7 }))).toContain("Wrong arguments");
  });

  test("a background run goes on when DSH exits", async ({ dsh }) => {
    await dsh.install("headless");
    const text = await dsh.ask(call("comfyui_run", { workflow: hills(8), mode: "async" }));
    const [, promptId] = /Queued as job ([\w-]+)/.exec(text);
    expect((await comfy("/queue")).queue_running).toHaveLength(1);
    const waited = dsh.command("call", "comfyui_job", JSON.stringify({ action: "wait", promptId }));
    expect(JSON.parse(waited).status).toBe("completed");
  });

  test("a missing binary or a changed component does not stop the boot", async ({ dsh }) => {
    await dsh.install("headless");
    dsh.command("plugin", "install", "--yes", process.env.NOTES);
    expect(await dsh.ask(call("notes_add", { text: "Foxes are red" }))).toBe("Saved as note 1.");

    const folder = join(dsh.home, "dsh-wasm/plugins");
    writeFileSync(join(folder, readdirSync(folder)[0]), readFileSync(process.env.PROBE));
    await expect.poll(() => dsh.processes()).toEqual([]);
    await dsh.ask("Hello");
    expect(toolsOf(dsh).filter((name) => /^(notes|probe|comfyui_run)/.test(name))).toEqual([
      "comfyui_run",
    ]);

    dsh.patch({ id: "dsh-wasm", config: { binary: join(dsh.home, "absent") } });
    await dsh.ask("Hello");
    expect(dsh.printed.stdout).toContain("Hello.");
    expect(toolsOf(dsh)).not.toContain("comfyui_run");
  });

  test("the original plugin's settings are kept, and it keeps its tools while it is installed", async ({
    dsh,
    generation,
  }) => {
    await dsh.install("headless");
    const config = { timeoutMs: 6000, comfyuiDirs: ["D:\\画"], maxAssets: -1 };
    if (generation === "old") {
      writeFileSync(
        join(dsh.home, "settings.yaml"),
        `\uFEFFcomfyui: ${JSON.stringify(config)}\r\n`,
      );
    } else {
      mkdirSync(join(dsh.home, "profiles/headless"), { recursive: true });
      writeFileSync(
        join(dsh.home, "profiles/headless/cordis.patch.yml"),
        JSON.stringify([{ id: "comfyui", config }]),
      );
    }
    await dsh.ask("Hello");
    const setting = (key) => dsh.command("config", "get", `comfyui.${key}`).trim();
    expect(Object.keys(config).map(setting)).toEqual(["6000", `["D:\\\\画"]`, "200"]);
    dsh.command("config", "set", "comfyui.timeoutMs", "7000");
    await dsh.ask("Hello");
    expect(setting("timeoutMs")).toBe("7000");

    const tool = `{ name: "comfyui_run", description: "", parameters: { type: "object" },
      output: { schema: {}, render: () => [{ type: "text", text: "the original" }] }, execute: async () => 1 }`;
    await dsh.install(
      "headless",
      makePackage({ name: "dsh-comfyui", id: "comfyui", body: `ctx.tools.register(${tool});` }),
    );
    expect(await dsh.ask(call("comfyui_run", {}))).toBe("the original");
    expect(toolsOf(dsh)).not.toContain("comfyui_job");
  });
});
