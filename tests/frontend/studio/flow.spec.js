import { readFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { hills } from "../support/comfy.js";
import { chain, node, outputOf, select, status, step, test } from "../support/flow.js";
import { button, choose, expect, field, file, upload } from "../support/studio.js";

const script = (id, source, inputs) =>
  step(id, "core.script", { language: "dsh.expr@1", source }, inputs);

async function open(page, harness, name) {
  await page.goto(`${harness.url}#flow`);
  await page.getByRole("button", { name }).click();
}

/** Opens a dialog, and takes its choice once `fill` is done. */
async function through(page, opener, choice, fill) {
  const dialog = page.getByRole("dialog");
  await button(page, opener).click();
  await fill?.(dialog);
  await button(dialog, choice).click();
  await expect(dialog).toHaveCount(0);
}

test("a workflow is built, published, approved, mended and run again", async ({
  page,
  harness,
  look,
  provoked,
}) => {
  provoked.push(/status of 409/);
  const [palette, side] = ["Palette", "Inspector"].map((name) =>
    page.getByRole("complementary", { name }),
  );
  const [trace, dialog] = [
    page.getByRole("complementary", { name: "Trace" }),
    page.getByRole("dialog"),
  ];
  const binding = (name) => side.getByRole("group", { name, exact: true });
  const addInput = async (name) => {
    await select(side, "Add an input").fill(name);
    await page.keyboard.press("Enter");
  };
  await page.goto(`${harness.url}#flow`);
  await through(page, "New workflow", "Create", () => field(dialog, "Name").fill("Take a note"));
  await node(page, "start").click();
  await addInput("text");
  await palette.getByRole("searchbox").fill("notes_a");
  await button(palette, "notes_add").click();
  await expect(binding("text")).toContainText("Bind text.");
  await expect(select(side, "Source").getByRole("option")).toHaveText([
    "Not set",
    "Fixed value",
    "Input: text",
    "Node: start",
  ]);
  await select(side, "Source").selectOption("Input: text");
  await palette.getByRole("searchbox").clear();
  await button(palette, "Approval").click();
  await field(side, "action").fill("go-on");
  await field(side, "reason").fill("Is the <b>note</b> right?");
  await expect(node(page, "approval").locator("[data-faulty=true]")).toHaveText("rejected");
  await look("flow-node");
  await select(side, "From rejected to…").selectOption("end");
  await button(side.getByRole("form", { name: "rejected" }), "Connect").press("Enter");
  await node(page, "notes_add").click();
  await button(palette, "Script").click();
  await field(side, "source").fill("{share: 1 / 0}");
  await node(page, "end").click();
  await addInput("share");
  await select(side, "Source").selectOption("Node: script");
  await select(side, "Path").fill("share");
  await button(side, "Back to the workflow").click();
  await button(side, "Return all that reaches the end").click();
  await button(side, "Update").click();
  await expect(side).toContainText("No problems found.");

  await harness.change("take-a-note", ({ metadata }) => (metadata.description = "Theirs"));
  await expect(page.getByText("This draft has been changed elsewhere.")).toBeVisible();
  await through(page, "Save", "Theirs as copy", async () => {
    await expect(dialog).toContainText("notes_add");
    await look("flow-conflict");
  });
  await expect(status(page)).toHaveText("Draft saved");
  expect((await harness.flow("templates/take-a-note-copy")).template.metadata.description).toBe(
    "Theirs",
  );

  await through(page, "Publish…", "Publish");
  await expect(status(page)).toHaveText("Published as revision 1");
  await through(page, "Run…", "Run", () => field(dialog, "text").fill("Foxes"));
  await expect(status(page)).toHaveText("Failed");
  await expect(node(page, "script").getByRole("img", { name: "Failed" })).toBeVisible();
  await choose(page, button(page, "More"), "Edit the workflow");
  await field(side, "source").fill("{share: 1 / 4}");
  await through(page, "Publish…", "Publish", () =>
    expect(dialog.getByRole("list", { name: "Differences" })).toHaveText("NodesChangedscript"),
  );
  await choose(page, button(page, "More"), "Runs");
  await dialog.getByRole("button", { name: /Failed/ }).click();
  await through(page, "Run again…", "Run", () =>
    select(dialog, "Version").selectOption("Revision 2"),
  );
  await expect(trace).toContainText("Is the <b>note</b> right?");
  await button(trace, "Approve").click();
  await expect(status(page)).toHaveText("Completed");
  await expect(trace.getByRole("region", { name: "Outputs" })).toContainText("0.25");
  await node(page, "notes_add").click();
  await expect(trace).toContainText("reused");
  await expect(trace.getByRole("region", { name: "Inputs" })).toContainText("Foxes");
  expect(harness.command("call", "notes_find", "{}").match(/Foxes/g)).toHaveLength(1);
});

test("editing changes only what is meant, and loses nothing", async ({
  page,
  harness,
  provoked,
}) => {
  provoked.push(/status of 400/);
  const template = chain(
    "odd",
    "Odd one",
    script("a", "input", { text: { literal: outputOf("a") } }),
    step(
      "b",
      "acme.unknown",
      { size: [1] },
      { x: { firstOf: [outputOf("a", "k.l", 0)] } },
      { colour: "red" },
    ),
  );
  const { semanticHash, contentHash } = await harness.draft(template);
  const [side, dialog] = [
    page.getByRole("complementary", { name: "Inspector" }),
    page.getByRole("dialog"),
  ];
  let revision = 1;
  const save = async () => {
    await button(page, "Save").click();
    revision += 1;
    await expect.poll(async () => (await harness.flow("templates/odd")).revision).toBe(revision);
    await expect(button(page, "Save")).toHaveAttribute("aria-busy", "false");
    return harness.flow("templates/odd");
  };
  await open(page, harness, "Odd one");
  await node(page, "b").click();
  await expect(field(side, "size")).toHaveValue("[1]");
  expect(await save()).toMatchObject({ semanticHash, contentHash });

  await node(page, "a").click();
  await page.keyboard.press("ArrowRight");
  const moved = await save();
  expect(moved.semanticHash).toBe(semanticHash);
  expect(Object.keys(moved.template.layout.canvas.positions.a)).toEqual(["x", "y"]);
  await field(side, "Id").fill("first");
  await page.keyboard.press("Enter");
  const { spec, layout } = (await save()).template;
  expect(spec.nodes[1].inputs).toEqual(template.spec.nodes[1].inputs);
  expect(spec.nodes[2]).toEqual({
    ...template.spec.nodes[2],
    inputs: { x: { firstOf: [outputOf("first", "k.l", 0)] } },
  });
  expect(layout.canvas.positions.first).toEqual(moved.template.layout.canvas.positions.a);

  const edges = page.locator(".react-flow__edge");
  await node(page, "start").locator(".source").dragTo(node(page, "b").locator(".target"));
  await expect(edges).toHaveCount(4);
  await node(page, "b").click();
  await page.keyboard.press("Delete");
  await expect(edges).toHaveCount(1);
  for (let count = 0; count < 4; count++) await page.keyboard.press("ControlOrMeta+z");
  expect(await save()).toMatchObject({ semanticHash, contentHash });
  await button(page, "Redo").click();
  await through(page, "Back", "Cancel");
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    choose(page, button(page, "More"), "Export"),
  ]);
  const exported = readFileSync(await download.path(), "utf8");
  expect(JSON.parse(exported)).toEqual(moved.template);
  await through(page, "Back", "Discard");

  await upload(page, button(page, "Import…"), file("bad.json", "{ nothing"));
  await expect(page.getByRole("alert")).toBeVisible();
  await upload(page, button(page, "Import…"), file("odd.json", exported));
  await expect(dialog).toContainText("layout");
  await button(dialog, "Cancel").click();
  const yaml = Object.entries(template).map(([key, value]) => `${key}: ${JSON.stringify(value)}`);
  await upload(page, button(page, "Import…"), file("odd.yaml", yaml.join("\n")));
  await field(dialog, "Id").fill("even");
  await button(dialog, "Import").click();
  await node(page, "b").click();
  expect((await harness.flow("templates/even")).template.spec).toEqual(template.spec);

  await page.evaluate(async () => {
    const { name } = performance
      .getEntriesByType("resource")
      .find(({ name }) => name.endsWith("/flow/main.js"));
    globalThis.unregister = (await import(name)).registerNode("acme.unknown@1", {
      Summary: () => "Made by Acme",
      load: ({ size }) => ({ width: size[0] }),
      save: ({ width }) => ({ size: [width] }),
    });
  });
  await expect(node(page, "b")).toContainText("Made by Acme");
  await field(side, "width").fill("7");
  await page.evaluate(() => globalThis.unregister());
  await expect(field(side, "size")).toHaveValue("[7]");
});

test("a broken draft opens, and history, JSON and dragging mend it", async ({
  page,
  harness,
  look,
}) => {
  const [side, dialog] = [
    page.getByRole("complementary", { name: "Inspector" }),
    page.getByRole("dialog"),
  ];
  for (const id of ["child", "parent"]) {
    await harness.draft(chain(id, `The ${id}`, script("a", "input")));
    await harness.flow(`templates/${id}/publish`, { expectedRevision: 1 });
  }
  await open(page, harness, "The parent");
  await expect(status(page)).toHaveText("Published as revision 1");
  await harness.change("parent", ({ spec }) => {
    spec.nodes.push(null, { id: "a", with: 3, inputs: { x: 4 } });
    spec.edges.push(7, { id: "back", source: "end", target: "start", sourcePort: "nowhere" });
  });
  await node(page, "a#4").click();
  await expect(side.getByRole("list", { name: "Problems" }).first()).toBeVisible();
  await choose(page, button(page, "More"), "Revision history");
  await expect(dialog).toContainText("back");
  await button(dialog, "Restore").click();
  await expect(page.locator(".react-flow__node")).toHaveCount(3);

  const canvas = page.locator(".fl-canvas");
  await button(page, "Subworkflow").dragTo(canvas, { targetPosition: { x: 140, y: 140 } });
  await select(side, "templateId").selectOption("child");
  await expect(node(page, "subworkflow")).toContainText("child @ 1");
  await choose(page, button(side, "Node actions"), "Edit as JSON");
  await field(dialog, "Node as JSON").fill(JSON.stringify(step("pause", "core.wait", { ms: 5 })));
  await button(dialog, "Apply").click();
  await expect(field(side, "ms")).toHaveValue("5");
  const before = await node(page, "pause").boundingBox();
  await page.mouse.move(before.x + 20, before.y + 20);
  await page.mouse.down();
  await page.mouse.move(before.x + 20, before.y + 420, { steps: 8 });
  await page.mouse.up();
  await expect
    .poll(async () => (await node(page, "pause").boundingBox()).y)
    .toBeGreaterThan(before.y + 300);

  await harness.change("parent", ({ metadata }) => (metadata.name = "Theirs"));
  await through(page, "Compare", "Mine as copy");
  await expect(status(page)).toHaveText("Draft saved");
  expect((await harness.flow("templates/parent")).template.metadata.name).toBe("Theirs");
  expect((await harness.flow("templates/parent-copy")).template.spec.nodes[3].id).toBe("pause");
  await page.setViewportSize({ width: 360, height: 700 });
  await through(page, "Add a node", "Condition");
  await select(side, "operator").selectOption("gte");
  await page.setViewportSize({ width: 1280, height: 800 });
  await button(page, "Publish…").click();
  await look("flow-publish");
});

test("a run is paused, signalled, told an unknown outcome and cancelled", async ({
  page,
  harness,
}) => {
  const paint = step(
    "paint",
    "dsh.tool",
    { name: "comfyui_run" },
    { workflow: { literal: hills(2, 64) } },
    { policy: { timeoutMs: 200 } },
  );
  await harness.draft(
    chain("slow", "Slow one", step("hold", "core.wait", { signal: "go" }), paint),
  );
  await open(page, harness, "Slow one");
  await through(page, "Run…", "Run");
  await button(page, "Pause").click();
  await button(page, "Resume").click();
  await through(page, "Send the signal…", "Send");
  await expect(status(page)).toHaveText("Needs attention");
  await through(page, "Give output…", "Continue", (dialog) =>
    field(dialog, "Output").fill('{"result": "By hand"}'),
  );
  await expect(page.getByRole("region", { name: "Outputs" })).toContainText("By hand");
  await node(page, "hold").click();
  await through(page, "Run again from here…", "Run");
  await through(page, "Cancel…", "Cancel the run");
  await expect(status(page)).toHaveText("Cancelled");
});

test("the example paints four pictures, and saves the two that are approved", async ({
  page,
  harness,
  look,
}) => {
  let answer;
  await harness.useModel(new Promise((resolve) => (answer = resolve)));
  await page.goto(`${harness.url}#flow`);
  await button(page, "Add the example").click();
  await expect(page.getByText("No problems found.")).toBeVisible();
  await look("flow-editor");
  await through(page, "Run…", "Run", async (dialog) => {
    for (const [name, value] of Object.entries({ topic: "Foxes", size: "64", steps: "1" }))
      await field(dialog, name).fill(value);
  });
  await expect(node(page, "write").getByRole("img", { name: "Running" })).toBeVisible();
  const prompts = ["A red fox", "A grey fox", "A white fox", "A black fox"];
  answer(JSON.stringify({ prompts }));
  const questions = page.getByRole("article", { name: "Keep this picture?" });
  await expect(questions.getByRole("img", { name: "picture" })).toHaveCount(4, { timeout: 60_000 });
  await expect(questions.getByRole("img", { name: "picture" }).first()).toHaveJSProperty(
    "naturalWidth",
    64,
  );
  await look("flow-run");
  for (const [at, hasText] of prompts.entries()) {
    await button(questions.filter({ hasText }), at < 2 ? "Approve" : "Reject").click();
    await expect(questions).toHaveCount(3 - at);
  }
  await expect(status(page)).toHaveText("Completed");
  const saved = readdirSync(join(harness.workspace, "pictures"));
  expect(saved).toHaveLength(2);
  for (const name of saved)
    await expect(page.getByRole("region", { name: "Outputs" })).toContainText(name);

  await node(page, "each").click();
  await page.getByRole("region", { name: "Child runs" }).getByRole("button").last().click();
  await expect(page.getByRole("button", { name: /^Save .*Skipped/ })).toBeVisible();
  await look("flow-child");
  await button(page, "Back").click();
  await expect(node(page, "each")).toBeVisible();
  await button(page, "Back").click();
  await button(page, "Back").click();
  await expect(page.getByRole("region", { name: "Recent runs" })).toContainText("Completed");
  await look("flow-library");
});
