import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "@playwright/test";
import { COMFYUI_URL } from "../support/comfy.js";
import { HOSTS } from "../support/dsh.js";
import { DSH_WASM, SCRATCH } from "../support/harness.js";
import { makePackage } from "../support/packages.js";

/** The report, and each failed rule as `name: detail`. */
function verify(...words) {
  const { stdout, stderr, status } = spawnSync(DSH_WASM, ["verify", "--json", ...words], {
    encoding: "utf8",
  });
  expect(stdout, stderr).not.toBe("");
  const report = JSON.parse(stdout);
  const failed = report.rules
    .filter(({ pass }) => !pass)
    .map(({ name, detail }) => `${name}: ${detail}`);
  expect([status, report.pass]).toEqual(failed.length ? [1, false] : [0, true]);
  return { report, failed, stderr };
}

for (const [generation, host] of Object.entries(HOSTS)) {
  test(`our package passes on the ${generation} DSH`, () => {
    const [patch, settings] = [join(SCRATCH, "patch.yml"), { comfyui: { baseUrl: COMFYUI_URL } }];
    writeFileSync(patch, JSON.stringify([{ id: "dsh-wasm", config: { settings } }]));
    const { report, failed, stderr } = verify(
      process.env.PACKAGE,
      "--host",
      host,
      "--patch",
      patch,
    );
    expect(failed).toEqual([]);
    expect(stderr).toContain("runs its code with all your rights");
    expect(report.rules.find(({ name }) => name === "R3").detail).toContain("comfyui_run");
    expect([report.waterfallFound.length, report.security.status]).toEqual([7, "clean"]);
    expect(Object.keys(report).join(" ")).toBe(
      "plugin repo fullName date pass verifiedBy schemaVersion reportUrl waterfallFound waterfallMissing rules security detail",
    );
  });
}

test("each static rule catches a package that breaks it, and runs none of its code", () => {
  const index = `export * from "./parts.js"; import * as all from "./parts.js"; process.exit(9);`;
  const parts = `const Config = {}, name = "x"; function go() {} export { Config, name, go as apply }; export const inject = [];`;
  for (const given of [
    {},
    { row: "config: { size: !!js 1 + 1 }" },
    { files: { "index.js": `\uFEFF${index}`, "parts.js": parts } },
    { more: "export default { name, inject, Config, apply };" },
  ]) {
    expect(verify(makePackage(given)).failed).toEqual([]);
    expect(verify(join(dirname(makePackage(given)), "package")).failed).toEqual([]);
  }
  for (const [given, fault] of [
    [{ more: "export default apply;" }, /^R1: The default export/],
    [{ files: { "index.js": "export function apply() {}" } }, /^R1: .* name, inject, Config/],
    [{ row: "disabled: !!js 1 > 2" }, /^R2: Line 4/],
    [{ inject: ["tools", "webServer"] }, /^Optional services: .*webServer/],
    [{ name: "Small" }, /^Package: The name/],
    [{ manifest: { version: "1" } }, /^Package: The version/],
    [{ manifest: { keywords: ["dsh", "dsh-plugin"] } }, /^Package: .*deepseek-harness/],
    [{ manifest: { repository: undefined } }, /^Package: .*repository/],
    [{ manifest: { dependencies: { "@deepseek-ai/cordis": "4" } } }, /^Package: cordis/],
    [{ files: { "README.md": "" } }, /^Package: The README.*\n.*rights/],
    [{ more: `import "./other";` }, /^Package: .*\.\/other/],
    [{ field: "" }, /^Package: Config\.size/],
  ]) {
    expect(verify(makePackage(given)).failed).toEqual([expect.stringMatching(fault)]);
  }
  const outside = verify(makePackage({ manifest: { dsh: { bundle: { patch: "../patch.yml" } } } }));
  expect(outside.failed[0]).toMatch(/^R2: .*not in the package/);
  const { report } = verify(
    makePackage({ more: `import "node:child_process"; "sidebar.settings";` }),
  );
  expect([report.pass, ...report.security.warnings.map(({ rule }) => rule)]).toEqual([
    true,
    "P202",
    "P401",
  ]);
});

test("a run on a host catches a broken chain, an unknown tool and what outlives the plugin", () => {
  const body = `
    ctx.on("tools/post-execute", () => ({ kind: "accept" }));
    ctx.tools.register({ name: "relay", description: "", parameters: { type: "object" },
      output: { schema: {}, render: () => [] },
      execute: async (_, { signal, agent, token, rootCallId }) => {
        await ctx.tools.execute({ callId: "inner", name: "absent", arguments: {}, signal, agent, parent: token, rootCallId });
        return 1;
      } });
    setInterval(() => {}, 1000).unref();
    ctx.inject(["webServer"], (ctx) => void ctx.webServer.register({ kind: "exact", path: "/" + Math.random(), handler() {} }));`;
  expect(verify(makePackage({ body }), "--host", HOSTS.new).failed).toEqual([
    expect.stringMatching(/^7\/7 chain: 6\/7: tools\/post-execute/),
    "R3: A call of absent ended with UNKNOWN_TOOL.",
    expect.stringMatching(/^Disposal: A timer from index\.js:\d+.*\nThe route/),
  ]);
});

test("a run on a host catches a plugin that stops the boot", () => {
  const { failed } = verify(
    makePackage({ body: `throw new Error("no such folder");` }),
    "--host",
    HOSTS.old,
  );
  expect(failed[0]).toMatch(/^Boot: .*no such folder/s);
});
