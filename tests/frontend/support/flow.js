// A harness with the flow plugin, the notes plugin and a workspace, and templates for it.
import { mkdtempSync } from "node:fs";
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { Harness, SCRATCH } from "./harness.js";
import { test as base } from "./studio.js";

class FlowHarness extends Harness {
  workspace = mkdtempSync(join(SCRATCH, "workspace-"));

  /** Its workspace is the folder that it starts in. */
  serve() {
    const before = process.cwd();
    process.chdir(this.workspace);
    const serving = super.serve();
    process.chdir(before);
    return serving;
  }

  async flow(route, body, method = body && "POST") {
    const sent = { method, headers: this.headers, body: JSON.stringify(body) };
    const response = await fetch(`${this.origin}/flow/${route}`, sent);
    if (!response.ok) throw new Error(`${route}: ${await response.text()}`);
    return response.json();
  }

  /** Changes a draft behind the page's back. */
  async change(id, change) {
    const { template, revision } = await this.flow(`templates/${id}`);
    change(template);
    await this.flow(`templates/${id}`, { template, expectedRevision: revision }, "PUT");
  }

  /** Saves a draft with the requirements that it needs. */
  async draft(template) {
    template.spec.requires = (await this.flow("validate", { template })).requires;
    return this.flow("templates", { template });
  }

  /** A model that gives this reply, once the promise has it. */
  async useModel(reply) {
    const server = createServer(async (request, response) => {
      await once(request.resume(), "end");
      const choices = [{ delta: { content: await reply }, finish_reason: "stop" }];
      response.writeHead(200, { "content-type": "text/event-stream" });
      response.end(`data: ${JSON.stringify({ choices })}\n\ndata: [DONE]\n\n`);
    });
    await once(server.listen(0, "127.0.0.1").unref(), "listening");
    this.command(
      "config",
      "set",
      "harness.modelUrl",
      `http://127.0.0.1:${server.address().port}/v1`,
    );
    this.command("config", "set", "harness.model", "scripted");
  }
}

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  async harness({}, use) {
    const harness = new FlowHarness();
    harness.command("plugin", "enable", "flow", "--yes");
    harness.command("plugin", "install", "--yes", process.env.NOTES);
    await harness.serve();
    await use(harness);
    harness.child.kill();
  },
});

export function step(id, uses, config = {}, inputs = {}, more = {}) {
  return { id, uses: `${uses}@1`, with: config, inputs, ...more };
}

export function outputOf(node, ...path) {
  return { output: { node, path } };
}

/** The steps one after another. It returns the last one's output as `last`. */
export function chain(id, name, ...steps) {
  const end = step("end", "core.end", {}, { last: outputOf(steps.at(-1).id) });
  const nodes = [step("start", "core.start"), ...steps, end];
  const edges = nodes
    .slice(1)
    .map(({ id }, at) => ({ id: `e${at}`, source: nodes[at].id, target: id }));
  const [inputSchema, outputSchema] = [{ type: "object" }, { type: "object" }];
  return {
    apiVersion: "dsh.workflow/v1alpha1",
    kind: "WorkflowTemplate",
    metadata: { id, name },
    spec: { inputSchema, outputSchema, nodes, edges, outputs: { last: outputOf("end", "last") } },
  };
}

export function node(page, id) {
  return page.locator(`.react-flow__node[data-id="${id}"]`).filter({ visible: true });
}

export function status(page) {
  return page.locator(".fl-bar").getByRole("status");
}

export function select(within, name) {
  return within.getByRole("combobox", { name, exact: true });
}
