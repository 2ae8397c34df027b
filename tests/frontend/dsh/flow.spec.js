import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test as chatTest } from "../support/chat.js";
import { call, onBothGenerations, test, textOf } from "../support/dsh.js";
import { makePackage } from "../support/packages.js";
import { button } from "../support/studio.js";

const ADD_UP = JSON.parse(readFileSync(new URL("../../canvases/add-up.json", import.meta.url)));

const literals = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, literal]) => [name, { literal }]));
const step = (id, kind, given, inputs = {}) => ({
  id,
  uses: `${kind}@1`,
  with: given,
  inputs: literals(inputs),
});
const tool = (name, inputs) => step(name, "dsh.tool", { name }, inputs);

/** The nodes in a row. The workflow gives the output of each. */
function chain(steps, requires) {
  const outputs = (from) => Object.fromEntries(steps.map(({ id }) => [id, { output: from(id) }]));
  const end = { ...step("end", "core.end", {}), inputs: outputs((node) => ({ node, path: [] })) };
  const nodes = [step("start", "core.start", {}), ...steps, end];
  const edges = nodes.slice(1).flatMap(({ id: target }, at) => {
    const ports = nodes[at].uses.includes("approval") ? ["approved", "rejected"] : ["success"];
    return ports.map((sourcePort) => ({
      id: target + sourcePort,
      source: nodes[at].id,
      target,
      sourcePort,
    }));
  });
  const listed = Object.entries(requires).flatMap(([kind, all]) =>
    all.map((uses) => ({ kind, uses })),
  );
  const spec = {
    requires: listed,
    inputSchema: {},
    outputSchema: {},
    nodes,
    edges,
    outputs: outputs((id) => ({ node: "end", path: [id] })),
  };
  return { ...ADD_UP, spec };
}

const resultOf = (text) => JSON.parse(text.split("\n")[0]);

onBothGenerations(() => {
  test("nodes use DSH's tools, model and subagents, and its policy denies inside a node", async ({
    dsh,
  }) => {
    dsh.command("plugin", "enable", "flow", "--yes");
    dsh.command("plugin", "install", "--yes", process.env.NOTES);
    await dsh.install("headless");
    const body = `ctx.on("tools/pre-execute", (call, next) => call.name === "notes_add" ? { kind: "deny", reason: "No notes today" } : next());`;
    await dsh.install("headless", makePackage({ body }));
    const run = async (template, inputs) =>
      resultOf(await dsh.ask(call("workflow_run", { template, inputs })));

    expect(await dsh.ask(call("workflow_draft_create", { template: ADD_UP }))).toContain(
      "b3275b268b690688897c45854ce62bb61a0e83b5eebefe180fa5dde9d5075495",
    );
    expect((await run(ADD_UP, { xs: [1, 2, 3] })).outputs).toEqual({ n: 6 });

    const steps = [
      tool("write", { file_path: "made.txt", content: "by a node" }),
      tool("comfyui_media", { action: "list" }),
      step("llm", "dsh.llm", { prompt: "Name it" }),
      step("agent", "dsh.agent", { prompt: "Are you there?" }),
    ];
    const capability = ["dsh.tools.execute", "dsh.llm.stream", "dsh.subagents.start"];
    await dsh.ask(
      call("workflow_draft_import", {
        templateJson: JSON.stringify(
          chain(steps, { capability, tool: ["write", "comfyui_media"] }),
        ).replace("Are you", "Are\\u0020you"),
        expectedRevision: 1,
      }),
    );
    await dsh.ask(call("workflow_publish", { id: "add-up", expectedRevision: 2 }));
    await dsh.ask(call("workflow_run", { id: "add-up", revision: 1 }));
    const mixed = resultOf(
      textOf(
        dsh.requests.flatMap(({ messages }) => messages).findLast(({ role }) => role === "tool"),
      ),
    );
    expect(mixed.outputs, JSON.stringify(mixed)).toMatchObject({
      comfyui_media: { result: { action: "list" } },
      llm: { text: "A title" },
      agent: { content: [{ type: "text", text: "Hello." }] },
    });
    expect(readFileSync(join(dsh.workspace, "made.txt"), "utf8")).toBe("by a node");

    const denied = await run(
      chain([tool("notes_add", { text: "Foxes" })], {
        capability: ["dsh.tools.execute"],
        tool: ["notes_add"],
      }),
    );
    expect(denied.error).toMatchObject({
      code: "CAPABILITY_DENIED",
      message: expect.stringContaining("No notes today"),
    });
    expect(existsSync(join(dsh.home, "data/dsh-notes/notes.txt"))).toBe(false);
    expect(await dsh.ask(call("workflow_run_get", { runId: denied.runId }))).toContain("NOT_FOUND");
  });
});

onBothGenerations(() => {
  chatTest(
    "a person approves in DSH's own dialog, and the routes need an open conversation",
    async ({ page, dsh, chat }) => {
      dsh.command("plugin", "enable", "flow", "--yes");
      await expect.poll(() => dsh.send("/flow/templates").then(() => "up", String)).toBe("up");
      await expect(
        dsh.send("/flow/runs?sid=absent", { template: ADD_UP, inputs: { xs: [] } }),
      ).rejects.toThrow("NOT_FOUND");
      await expect(dsh.send("/flow/runs")).rejects.toThrow("NOT_FOUND");

      const ask = step("ask", "dsh.human-approval", { action: "pay", reason: "Pay the bill?" });
      await chat.say(
        call("workflow_run", {
          template: chain([ask], {
            capability: ["dsh.approval.request"],
            "approval-action": ["pay"],
          }),
        }),
      );
      await expect(page.getByText("flow: Pay the bill? (pay)")).toBeVisible();
      await button(page, "Allow once").click();
      await expect(page.getByText(/The tool said: .*"outcome":"allowed-once"/)).toBeVisible();
    },
  );
}, chatTest);
