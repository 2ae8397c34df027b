import { existsSync, readFileSync } from "node:fs";
import { createServer } from "node:net";
import { join } from "node:path";
import { CANVAS, COMFYUI_BASE, COMFYUI_URL, comfy, hills, scaled } from "../support/comfy.js";
import { button, card, choose, expect, field, file, test, upload } from "../support/studio.js";

test("from the first run to a picture that feeds another workflow", async ({
  page,
  harness,
  look,
}) => {
  const deaf = createServer((socket) => socket.destroy());
  await new Promise((done) => deaf.listen(0, "127.0.0.1", done).unref());
  const baseUrl = `http://127.0.0.1:${deaf.address().port}`;
  await harness.configure({ baseUrl });
  await page.goto(harness.url);
  const dialog = page.getByRole("dialog");
  await expect(page.getByText(`ComfyUI does not answer at ${baseUrl}`)).toBeVisible();
  await look("first-run");
  await page.getByLabel("ComfyUI's address").fill(COMFYUI_URL);
  await page.keyboard.press("Enter");
  await expect(page.getByText("Connected to ComfyUI 0.30.0")).toBeVisible();

  await upload(page, button(page, "Import file"), file("Fox.JSON", CANVAS));
  await expect(dialog.getByText("1 flow · 1 bypassed node")).toBeVisible();
  await button(dialog, "Extract").click();
  await expect(dialog.getByRole("heading")).toHaveText("Saved to the library");
  await look("saved");
  await button(dialog, "Done").click();

  await button(card(page, "Fox"), "Edit").click();
  await page.getByLabel("Default of steps").fill("12.4");
  await page.getByLabel("Description").fill("A small painting");
  await expect(page.getByLabel("Default of steps")).toHaveValue("12");
  await button(page, "Text to image").click();
  await look("editor");
  await button(page, "Save").click();

  await expect(field(page, "Steps")).toHaveValue("12");
  await field(page, "Prompt").fill("<b>a red fox</b>");
  await field(page, "Seed").fill("77");
  await button(page, "Run").click();
  await expect(page.getByText(/^\d+\/12 · \d+%$/)).toBeVisible({ timeout: 90_000 });
  await expect(page.getByAltText("Sampler preview")).toBeVisible();
  await page.getByRole("button", { name: /^Open .*png$/ }).click({ timeout: 90_000 });
  await expect(dialog.getByRole("definition")).toContainText(["<b>a red fox</b>", "77", "Fox"]);
  const picture = await dialog.getByRole("heading").textContent();
  await button(dialog, "Use as input").click();
  await expect(dialog.getByText("It is in the load area.")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(page.getByRole("region", { name: "Load area" })).toContainText(picture);

  await harness.add("Scale", scaled());
  await button(card(page, "Scale"), "Run…").click();
  await expect(page.locator("form")).toContainText(picture);
  await button(page, "Run").click();
  await expect(page.getByText("64 × 64 · 1:1")).toBeVisible();
  const [{ promptId }] = (await harness.route("assets")).assets;
  const [, , sent] = (await comfy(`/history/${promptId}`))[promptId].prompt;
  expect(sent[1].inputs.image).toContain(picture);
});

test("jobs show their progress, and are cancelled from the form and the queue", async ({
  page,
  harness,
  look,
}) => {
  harness.run(await harness.add("Quick", hills()));
  const id = await harness.add("Slow", hills(300));
  await page.goto(harness.url);
  await button(card(page, "Slow"), "Run…").click();
  await button(page, "Run").click();
  await expect(page.getByText(/\/6001 · /)).toBeVisible();
  await look("running");
  await button(page, "Cancel").click();
  await expect(page.getByText("It was cancelled.")).toBeVisible();

  await page.getByRole("tab", { name: "Queue" }).click();
  await harness.route("workflows/run", { id });
  await harness.route("workflows/run", { id });
  const active = page.getByRole("list", { name: "Active" }).getByRole("listitem");
  await expect(active).toContainText(["Running", "Waiting"]);
  await look("queue");
  await choose(page, active.last().getByLabel("Actions"), "Delete");
  await expect(active).toHaveCount(1);
  await choose(page, active.getByLabel("Actions"), "Interrupt");
  await expect(page.getByText("Nothing runs or waits.")).toBeVisible();
  expect(await comfy("/queue")).toEqual({ queue_running: [], queue_pending: [] });

  const history = page.getByRole("list", { name: "History" }).getByRole("listitem");
  await expect(history).toContainText(["Cancelled", "Cancelled", "Completed"]);
  await button(page, "Completed").click();
  await expect(history).toHaveCount(1);
  await choose(page, history.getByLabel("Actions"), "View assets");
  await expect(page.getByLabel("Workflow", { exact: true })).toHaveValue("Quick");
});

test("a pack is edited, exported and imported", async ({ page, harness, look }) => {
  await harness.add("Hills", hills());
  await page.goto(harness.url);
  const dialog = page.getByRole("dialog");
  await button(card(page, "Hills"), "Skill pack").click();
  await look("no-pack");
  await button(page, "Create a pack").click();
  await page.getByLabel("Summary").fill("Calm hills");
  await page.getByLabel("Content").fill("Keep the sun low. 太阳要低。");
  await button(page, "New file").click();
  await look("unsaved");
  await button(dialog, "Save").click();
  await dialog.getByLabel("Name").fill("palette");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("heading", { name: /palette\.md$/ })).toBeVisible();
  await page.getByLabel("Content").fill("teal");
  await page.keyboard.press("Tab");
  await button(page, "Read the disk again").click();
  await expect(page.getByLabel("Content")).toHaveValue("teal  ");
  await button(page, "Save").click();
  await page.getByLabel("An agent must read it").check();
  await expect(card(page, "Hills")).toContainText("must read");
  await page.getByRole("button", { name: "SKILL.md" }).click();
  await look("pack");

  await choose(page, button(page, "Presets and more"), "Export presets");
  await button(dialog, "Select all").click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    button(dialog, "Export (1)").click(),
  ]);
  expect(download.url()).toMatch(/^http.*\/workflows\/export\/dsh-comfyui-presets-/);
  await expect(dialog).toContainText(download.suggestedFilename());
  await look("export");
  await button(dialog, "Done").click();

  await choose(page, button(page, "Presets and more"), "Import presets");
  await upload(
    page,
    button(dialog, "Choose a file"),
    file("a.zip", readFileSync(await download.path())),
  );
  await expect(dialog).toContainText("1 workflow");
  await look("import");
  await button(dialog, "Import (1)").click();
  await expect(dialog).toContainText("Hills → Hills");
  await button(dialog, "Done").click();
  await button(page.getByRole("article", { name: /^Hills./ }), "Skill pack").click();
  await expect(page.getByLabel("Summary")).toHaveValue("Calm hills");
  await expect(page.getByLabel("Content")).toHaveValue(/太阳要低/);
});

test("the gallery follows the agent, searches, varies and deletes", async ({
  page,
  harness,
  look,
}) => {
  const id = await harness.add("Hills", hills());
  await page.goto(harness.url);
  const [dialog, tiles] = [page.getByRole("dialog"), card(page, "Hills")];
  await page.getByRole("tab", { name: "Assets" }).click();
  await expect(page.getByText("No results yet")).toBeVisible();
  const runs = ["dawn", "noon", "dusk"].map((prompt) => harness.run(id, { prompt }).result);
  await expect(tiles).toHaveCount(3);
  await look("assets");

  await page.getByLabel("Search prompts").fill("noon");
  await expect(tiles).toHaveCount(1);
  await tiles.getByRole("button", { name: "Open" }).click();
  await look("lightbox");
  await button(dialog, "Vary").click();
  await page.keyboard.press("Escape");
  await expect(tiles).toHaveCount(2);

  await page.getByRole("link", { name: "Settings" }).click();
  await page.getByRole("button", { name: `Use ${COMFYUI_BASE}` }).click();
  await button(page.getByRole("region", { name: "ComfyUI" }), "Save").click();
  await expect(page.getByRole("listitem").filter({ hasText: COMFYUI_BASE })).toBeVisible();
  await look("settings");
  await page.getByRole("link", { name: "ComfyUI" }).click();

  const { filename, subfolder } = runs[1].media[0];
  await tiles.last().hover();
  await button(tiles.last(), "Delete").click();
  await expect(dialog).toContainText(filename);
  await look("delete-asset");
  await button(dialog, "Delete").click();
  await expect(page.getByText("Deleted the record and 1 file.")).toBeVisible();
  await expect(tiles).toHaveCount(1);
  expect(existsSync(join(COMFYUI_BASE, "output", subfolder, filename))).toBe(false);
});
