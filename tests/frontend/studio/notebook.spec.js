import { readFileSync } from "node:fs";
import { join } from "node:path";
import { code, markdown, standalone as test, writeNotebook } from "../support/notebook.js";
import { button, choose, expect, field } from "../support/studio.js";

test("a user and the agent share a notebook", async ({ page, harness, panel, model, look }) => {
  await panel.typeRunAndInterrupt();
  await panel.useKeysAfterClickingBlankSpace();
  await panel.cancelAndAcceptAnAiEdit(model, look);
  await panel.watchTheAgentEdit((tool, given) => harness.call(tool, given));

  await panel.editors.first().click();
  await panel.press("End");
  await panel.keys.type(", and me");
  await panel.press("Control+s");
  await field(page, "Path").fill("shared.ipynb");
  await panel.press("Enter");
  await expect(button(panel.root, "shared.ipynb")).toBeVisible();
  expect(readFileSync(join(harness.workspace, "shared.ipynb"), "utf8")).toContain("agent, and me");
});

test("the kernel completes, explains and asks, and the model suggests", async ({
  page,
  panel,
  model,
}) => {
  await button(panel.root, "New notebook").click();
  await panel.editors.click();
  await panel.keys.type("visitor = input('Who?')");
  await panel.press("Shift+Enter");
  await expect(field(panel.root, "Who?")).toBeFocused();
  await panel.keys.type("Ada\n");
  await expect(panel.cells.first()).toHaveAttribute("data-status", "ok");

  await panel.editors.nth(1).click();
  await panel.keys.type("visit");
  await panel.press("Tab");
  await expect(page.getByRole("option", { name: "visitor" })).toBeVisible();
  await panel.press("Tab", "Shift+Tab");
  await expect(panel.selected).toContainText(/String form:\s*Ada/);

  await button(panel.root, "AI settings").click();
  await page.getByRole("menuitemcheckbox", { name: /^Suggest/ }).click();
  await panel.editors.nth(1).click();
  await panel.press("End", ".");
  (await model.begin("upper()")).finish();
  await expect(panel.selected.locator(".nb-ghost")).toHaveText("upper()");
  await panel.press("Tab", "Control+Enter");
  await expect(panel.outputs(1)).toHaveText("'ADA'");
  await choose(page, panel.root.getByRole("button", { name: /^Kernel/ }), "Variables");
  await expect(page.getByRole("row", { name: "visitor str 'Ada'" })).toBeVisible();
});

test("cells are rearranged by keys and by dragging", async ({ harness, panel }) => {
  writeNotebook(harness.workspace, "order.ipynb", [code("one"), code("two"), code("three")]);
  await panel.open("order.ipynb");
  const check = async (keys, ...sources) => {
    await panel.press(...keys);
    await expect(panel.editors).toHaveText(sources);
  };
  await panel.editors.first().click();
  await check(["Escape", "x"], "two", "three");
  await check(["v"], "two", "one", "three");
  await check(["d", "d"], "two", "three");
  await check(["z"], "two", "one", "three");
  await check(["Shift+ArrowDown", "Shift+M"], "two", /^one\s*three$/);
  await check(["Enter", "Control+Home", "End", "Control+Shift+-"], "two", "one", "three");
  await check(["Escape", "b", "Enter", "n", "e", "w"], "two", "one", "three", "new");
  const target = { targetPosition: { x: 100, y: 4 } };
  await panel.cells.last().locator(".nb-gutter").dragTo(panel.cells.first(), target);
  await check([], "new", "two", "one", "three");
});

test("typing outlasts a failed request and the agent's edit", async ({
  page,
  harness,
  panel,
  provoked,
  look,
}) => {
  provoked.push(/nb2\/cell\/edit/);
  writeNotebook(harness.workspace, "both.ipynb", [code("a = 1")]);
  await panel.open("both.ipynb");
  await page.route("**/nb2/cell/edit*", (route) => route.abort());
  await panel.editors.click();
  await panel.keys.type("23");
  await expect(panel.selected).toContainText("Your typing is kept");
  harness.call("nb_edit_cell", { cellId: "c0", source: "a = 2" });
  await page.unroute("**/nb2/cell/edit*");
  await expect(button(panel.selected, "Keep mine")).toBeVisible();
  await expect(panel.editors).toHaveText("a = 123");
  await look("notebook-conflict");
  await button(panel.selected, "Keep mine").click();
  await expect.poll(() => JSON.stringify(harness.call("nb_get"))).toContain("a = 123");
});

test("no tab, file or version is given up unasked", async ({ page, harness, panel, provoked }) => {
  provoked.push(/409.*nb2\/notebook\/(save|close)/);
  const saved = () => readFileSync(join(harness.workspace, "kept.ipynb"), "utf8");
  writeNotebook(harness.workspace, "kept.ipynb", [code("first")]);
  await panel.open("kept.ipynb");
  await panel.editors.fill("mine");
  await expect(panel.root.getByText("Unsaved")).toBeVisible();
  writeNotebook(harness.workspace, "kept.ipynb", [code("from an editor")]);
  await panel.press("Control+s");
  await button(page, "Overwrite it").click();
  await expect.poll(saved).toContain("mine");

  await choose(page, button(panel.root, "Cell actions"), "History");
  await button(page, "Restore").click();
  await expect(panel.editors).toHaveText("first");

  await button(panel.root, "New notebook").click();
  await expect(panel.editors).toHaveText("");
  await button(panel.root, "Close kept.ipynb").click();
  await button(page, "Save and close").click();
  await expect(page.getByRole("dialog")).toBeHidden();
  await expect(button(panel.root, "Close kept.ipynb")).toBeHidden();
  expect(saved()).toContain("first");
});

test("without its event stream the panel polls", async ({ page, harness, panel, provoked }) => {
  provoked.push(/nb2\/events/);
  await page.route("**/nb2/events*", (route) => route.abort());
  await page.reload();
  await button(panel.root, "New notebook").click();
  await expect(panel.root.getByRole("img", { name: "Reconnecting" })).toBeVisible();
  harness.call("nb_add_cell", { source: "polled" });
  await expect(panel.editors).toHaveText(["", "polled"]);
  await page.unroute("**/nb2/events*");
  await expect(panel.root.getByRole("img", { name: "In sync" })).toBeVisible();
});

test("the panel sends the token that is set", async ({ page, harness, panel, provoked }) => {
  provoked.push(/401.*nb2\//);
  await button(panel.root, "New notebook").click();
  await expect(panel.editors).toBeVisible();
  harness.command("config", "set", "notebook.token", "a secret");
  await page.reload();
  await expect(panel.root.getByRole("img", { name: "In sync" })).toBeVisible();
});

test("each kind of output is rendered, and the outline finds its way", async ({
  page,
  harness,
  panel,
  look,
}) => {
  writeNotebook(harness.workspace, "waves.ipynb", [
    markdown(
      "# Damped waves\n\nThe amplitude falls as $e^{-t/\\tau}$.\n\n- [x] Plot it\n- [ ] Fit $\\tau$",
    ),
    code(
      "import numpy as np, matplotlib.pyplot as plt\n\ndef wave(t, tau=3):  # seconds\n    return np.exp(-t / tau) * np.cos(4 * t)\n\n" +
        "t = np.linspace(0, 10, 400)\nplt.figure(figsize=(6, 2))\nplt.plot(t, wave(t));",
    ),
    markdown("## Results\n\n| Run | Peak |\n|---|--:|\n| first | 0.98 |"),
    code(
      "from IPython.display import JSON, Math\n" +
        "display(Math(r'\\int_0^\\infty e^{-t}\\,dt = 1'), JSON({'fit': {'tau': 3}, 'unit': 's'}))",
    ),
    code("%%bash\necho from the shell"),
    code("1 / 0"),
  ]);
  await panel.open("waves.ipynb");
  await button(panel.root, "Run all").click();
  await expect(panel.outputs(1).getByRole("img")).toBeVisible();
  await expect(panel.cells.first().locator(".katex")).toHaveCount(2);
  await expect(panel.cells.first().getByRole("checkbox", { name: "Plot it" })).toBeChecked();
  await expect(panel.outputs(5)).toContainText("ZeroDivisionError");
  await look("notebook");

  await button(panel.root, "Outline").click();
  const outline = page.getByRole("navigation", { name: "Outline" });
  await expect(outline.getByRole("button")).toHaveText(["Damped waves", "wave", "Results"]);
  await panel.cells.last().scrollIntoViewIfNeeded();
  await expect(panel.outputs(3).locator(".katex")).toBeVisible();
  await expect(panel.outputs(3)).toContainText('unit: "s"');
  await expect(panel.outputs(4)).toHaveText("from the shell");
  await panel.press("Escape");
  await expect(outline).toBeHidden();
  await look("notebook-outputs");

  await button(panel.cells.first(), "Fold section").click();
  await expect(panel.cells).toHaveText([/5 cells folded/]);
  await button(panel.root, "Outline").click();
  await button(outline, "Results").click();
  await expect(panel.selected).toContainText("Results");
  await expect(panel.selected).toBeFocused();
  await look("notebook-outline");
  await button(panel.root, "Outline").click();
  await expect(outline).toBeHidden();

  // After the last look, since axe never returns from a frame that allows no scripts.
  await panel.press("b", "Enter");
  await panel.keys.type("%%html\n<table><tr><th>peak<tr><td>0.59<tr><td>0.35</table>");
  await panel.press("Control+Enter");
  await expect(panel.selected.frameLocator("iframe").getByText("0.35")).toBeVisible();
  const heightOf = (frame) => frame.clientHeight;
  await expect.poll(() => panel.selected.locator("iframe").evaluate(heightOf)).toBeGreaterThan(70);
});

test("a notebook's markup neither runs nor loads from elsewhere", async ({
  harness,
  panel,
  provoked,
}) => {
  // The browser reports handlers as it parses them, before they are removed.
  provoked.push(/\/elsewhere\//, /^Executing inline event handler violates/);
  await panel.openHostileMarkup(harness.workspace);
});

test("of 100,000 lines and 1,000 cells only a few are rendered", async ({ harness, panel }) => {
  const cells = Array.from({ length: 999 }, (_, at) =>
    code(`value_${at} = ${at}`, { "text/plain": `${at}` }),
  );
  writeNotebook(harness.workspace, "large.ipynb", [
    code("for i in range(100_000): print('line', i)"),
    ...cells,
  ]);
  await panel.open("large.ipynb");
  await panel.editors.first().click();
  await panel.press("Control+Enter");
  await expect(button(panel.outputs(0), "Show 99,600 more lines")).toBeVisible();
  await expect(panel.outputs(0).locator("pre")).toHaveText([
    /^line 0\n[^]*line 299\n$/,
    /^line 99900\n[^]*line 99999\n$/,
  ]);
  await button(panel.outputs(0), "Show 99,600 more lines").click();
  await expect(panel.outputs(0).locator("pre").nth(200)).toHaveText(/^line 60000\n/);
  await button(panel.outputs(0), "Show less").click();

  await panel.press("Control+f");
  await panel.root.getByRole("searchbox").fill("value_900");
  await expect(panel.selected.getByRole("textbox")).toHaveText("value_900 = 900");
  await panel.press("Escape", "Enter", "End", "1");
  await expect(panel.selected.getByRole("textbox")).toHaveText("value_900 = 9001");
  await expect(panel.selected).toBeInViewport();
  await expect(panel.editors.filter({ hasText: "value_899" })).toBeVisible();
  await expect.poll(() => panel.editors.count()).toBeLessThan(50);

  await panel.press("Escape");
  await expect
    .poll(() => JSON.stringify(harness.call("nb_get", { cellId: "c901" })))
    .toContain("9001");
});
