// The notebook's panel with a real kernel, and the steps that hold wherever the panel is.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test as chatTest } from "./chat.js";
import { DSH_WASM, Harness, SCRATCH } from "./harness.js";
import { button, expect, test as studioTest } from "./studio.js";

async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return `http://127.0.0.1:${server.address().port}`;
}

/** A model whose answers the test writes, piece by piece. */
// eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
async function model({}, use) {
  const waiting = [];
  const origin = await listen((request, response) => {
    request.resume();
    if (request.method === "POST") waiting.push(response);
    else response.writeHead(404).end();
  });
  await use({
    url: `${origin}/v1`,
    async begin(content) {
      await expect.poll(() => waiting.length).toBe(1);
      const response = waiting.pop().writeHead(200, { "content-type": "text/event-stream" });
      const send = (choice) => response.write(`data: ${JSON.stringify({ choices: [choice] })}\n\n`);
      send({ delta: { content } });
      return {
        isClosed: () => response.destroyed,
        finish(content = "") {
          send({ delta: { content } });
          send({ delta: {}, finish_reason: "stop" });
          response.end("data: [DONE]\n\n");
        },
      };
    },
  });
}

function enableNotebook(harness) {
  harness.command("plugin", "disable", "comfyui");
  harness.command("plugin", "enable", "notebook", "--yes");
  harness.command("config", "set", "notebook.python", process.env.KERNEL_PYTHON);
}

class NotebookHarness extends Harness {
  workspace = mkdtempSync(join(SCRATCH, "workspace-"));

  async serve() {
    const words = ["--home", this.home, "serve", "--port", "0"];
    this.child = spawn(DSH_WASM, words, { cwd: this.workspace });
    [this.url] = await once(createInterface(this.child.stdout), "line");
    const [origin, token] = this.url.split("/?token=");
    [this.origin, this.headers] = [origin, { authorization: `Bearer ${token}` }];
  }

  /** As an agent does. */
  call(tool, given = {}) {
    return JSON.parse(this.command("call", tool, JSON.stringify(given)));
  }
}

export function writeNotebook(folder, name, cells) {
  const notebook = {
    cells: cells.map((cell, at) => ({ id: `c${at}`, ...cell })),
    metadata: {},
    nbformat: 4,
    nbformat_minor: 5,
  };
  writeFileSync(join(folder, name), JSON.stringify(notebook));
}

export const markdown = (source) => ({ cell_type: "markdown", metadata: {}, source });

/** Each bundle is one of its saved outputs. */
export function code(source, ...bundles) {
  const outputs = bundles.map((data) => ({ output_type: "display_data", data, metadata: {} }));
  return { cell_type: "code", execution_count: null, metadata: {}, outputs, source };
}

class Panel {
  constructor(page) {
    [this.page, this.keys] = [page, page.keyboard];
    this.root = page.getByRole("region", { name: "Notebook", exact: true });
    this.cells = this.root.getByRole("article");
    this.selected = this.cells.and(page.locator("[aria-current=true]"));
    this.editors = this.root.getByRole("textbox", { name: "Cell source" });
  }

  outputs(at) {
    return this.cells.nth(at).locator(".nb-outputs");
  }

  async press(...keys) {
    for (const key of keys) await this.keys.press(key);
  }

  async open(name) {
    await button(this.root, "Open…").click();
    await button(this.page.getByRole("dialog"), name).click();
    await expect(button(this.root, name)).toHaveAttribute("aria-current", "true");
    await expect(this.page.getByRole("dialog")).toBeHidden();
  }

  /** Leaves the cells `x = 6`, `x * 7` and a loop that was interrupted. */
  async typeRunAndInterrupt() {
    await button(this.root, "New notebook").click();
    await this.editors.click();
    // No key waits for the cell that Shift-Enter makes.
    await this.keys.type("x = 6");
    await this.press("Shift+Enter");
    await this.keys.type("x * 7");
    await this.press("Shift+Enter");
    await this.keys.type("import time\nprint('begun')\nwhile True: time.sleep(0.05)");
    await this.press("Control+Enter");
    await expect(this.outputs(1)).toHaveText("42");
    await expect(this.outputs(2)).toHaveText("begun");
    await button(this.root, "Interrupt").first().click();
    await expect(this.cells.nth(2)).toContainText("Cancelled");
  }

  async useKeysAfterClickingBlankSpace() {
    await this.editors.nth(1).click();
    await this.root
      .getByRole("navigation", { name: "Open notebooks" })
      .click({ position: { x: 3, y: 3 } });
    await expect(this.root.locator(":focus")).toHaveCount(0);
    await this.press("Control+Enter");
    await expect(this.cells.nth(1)).toContainText("[4]");
    await this.press("Escape", "ArrowDown", "d", "d");
    await expect(this.editors).toHaveText(["x = 6", "x * 7"]);
    await expect(this.cells.nth(1)).toContainText("[4]");
  }

  async cancelAndAcceptAnAiEdit(model, look) {
    const bar = this.root.getByRole("form", { name: "AI edit" });
    await this.editors.nth(1).click();
    await this.press("Control+k");
    await this.keys.type("Add a hundred\n");
    const cancelled = await model.begin("half an answer, ");
    await expect(bar).toContainText("half an");
    await expect(button(bar, "Accept")).toHaveCount(0);
    await button(bar, "Stop").click();
    await expect.poll(cancelled.isClosed).toBe(true);
    await expect(bar).not.toContainText("half an");
    await expect(button(bar, "Accept")).toHaveCount(0);

    await button(bar, "Ask").click();
    (await model.begin("```python\ny = x * 7\n")).finish("y + 100\n```");
    await expect(bar).toContainText("+2 −1");
    await expect(this.editors.nth(1)).toHaveText("x * 7");
    await look("notebook-ai");
    await button(bar, "Accept and run").click();
    await expect(this.outputs(1)).toHaveText("142");
    await expect(bar).toBeHidden();
  }

  async openHostileMarkup(workspace) {
    const asked = [];
    const other = `${await listen((request, response) => (asked.push(request.url), response.end()))}/elsewhere`;
    const run = "top.document.title='taken'";
    const html = `<b>harmless</b><script>${run}</script><img src=x: onerror="${run}">
    <img src="${other}/img" srcset="${other}/srcset"><a href="javascript:${run}">link</a>
    <style>@import "${other}/import"; button { display: none }</style>
    <p style="background: url(${other}/style)" class="dw-scrim">styled</p><link rel=stylesheet href="${other}/link">
    <meta http-equiv=refresh content="0;${other}/refresh"><iframe src="${other}/frame"></iframe>
    <video poster="${other}/poster"></video><input type=image src="${other}/input">
    <table background="${other}/table"><tr><td>cell</table><svg><image href="${other}/image"/></svg>`.replace(
      /\n */g,
      "",
    );
    const svg = `<svg xmlns="http://www.w3.org/2000/svg" width="40" height="40" onload="${run}">
    <script>${run}</script><image href="${other}/svg" width="9" height="9"/></svg>`;
    const prose = `${html}\n\n![far](${other}/picture) $\\href{javascript:${run}}{x} \\includegraphics{${other}/tex}$`;
    writeNotebook(workspace, "hostile.ipynb", [
      markdown(prose),
      code("", { "text/html": html }, { "image/svg+xml": svg }, { "text/markdown": prose }),
      code("", { "text/html": `<script>${run}</script>`, "text/plain": "in its place" }),
    ]);
    await this.open("hostile.ipynb");

    const frame = this.root.frameLocator("iframe");
    await expect(frame.getByText("harmless")).toBeVisible();
    await expect(this.root.locator(".katex")).toHaveCount(2);
    await expect(this.outputs(1).locator(".nb-picture")).toHaveJSProperty("naturalWidth", 40);
    await expect(this.outputs(2)).toHaveText("in its place");
    await frame.getByText("link", { exact: true }).click();
    await this.cells.first().getByText("link", { exact: true }).click();
    await expect(
      this.root.locator(".dw-prose").first().getByRole("link", { name: "far" }),
    ).toBeVisible();
    await expect(button(this.root, "Save")).toBeVisible();
    await expect(this.page.locator(".dw-scrim")).toHaveCount(0);
    await expect(this.page).not.toHaveTitle(/taken/);
    expect(asked).toEqual([]);
  }

  /** `call` has the agent call a tool. */
  async watchTheAgentEdit(call) {
    const cellId = await this.root.locator("[data-cell]").first().getAttribute("data-cell");
    await this.cells.first().evaluate((cell) => {
      cell.animate = () => cell.toggleAttribute("data-flashed", true);
    });
    await call("nb_edit_cell", { cellId, source: "x = 7  # by the agent" });
    await expect(this.editors.first()).toHaveText("x = 7 # by the agent");
    await expect(this.cells.first()).toHaveAttribute("data-flashed");
  }
}

export const standalone = studioTest.extend({
  model,

  async harness({ model }, use) {
    const harness = new NotebookHarness();
    enableNotebook(harness);
    harness.command("config", "set", "harness.modelUrl", model.url);
    harness.command("config", "set", "harness.model", "writer");
    await harness.serve();
    await use(harness);
    harness.child.kill();
  },

  async panel({ page, harness }, use) {
    await page.goto(`${harness.url}#notebook`);
    await use(new Panel(page));
  },
});

export const inDsh = chatTest.extend({
  model,

  async dsh({ dsh, model }, use) {
    enableNotebook(dsh);
    const { providers } = dsh.model.patch.find(({ id }) => id === "llm-pi-ai").config;
    providers.second = { ...providers.mock, baseURL: model.url, models: [{ id: "writer" }] };
    dsh.patch();
    await use(dsh);
  },

  panel: ({ page }, use) => use(new Panel(page)),
});
