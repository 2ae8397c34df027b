import { execFileSync } from "node:child_process";
import { expect } from "@playwright/test";
import { call, onBothGenerations, test } from "../support/dsh.js";
import { makePackage } from "../support/packages.js";

/** It makes a notebook and runs code, inside one turn. */
const TOOL = `ctx.tools.register({ name: "both", description: "", parameters: { type: "object" },
  output: { schema: {}, render: (_, text) => [{ type: "text", text }] },
  async execute(_, { agent, signal, token: parent }) {
    const said = [];
    for (const [name, given] of [["nb_list", {}], ["nb_new", {}], ["nb_execute", { code: "import os; os.getpid()" }]])
      said.push((await ctx.tools.execute({ callId: name, name, arguments: given, agent, signal, parent })).content[0].text);
    return said.join(" ");
  } });`;

onBothGenerations(() => {
  test("an agent's run needs approval, conversations are apart, and no kernel outlives DSH", async ({
    dsh,
  }) => {
    dsh.command("plugin", "enable", "notebook", "--yes");
    dsh.command("config", "set", "notebook.python", process.env.KERNEL_PYTHON);
    await dsh.install("headless");
    await dsh.install("headless", makePackage({ body: TOOL }));
    expect(await dsh.ask(call("both", {}))).toContain("NOT_APPROVED");

    dsh.command("config", "set", "notebook.askBeforeRunning", "false");
    const said = await dsh.ask(call("both", {}));
    expect(said).toContain(`{"active":null,"tabs":[]}`);
    const [, id] = /"result":"(\d+)"/.exec(said);
    await expect
      .poll(() => execFileSync("ps", ["-axo", "pid="], { encoding: "utf8" }).split(/\s+/))
      .not.toContain(id);
  });
});
