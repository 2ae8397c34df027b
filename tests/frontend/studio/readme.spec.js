// Makes the README's pictures: `UPDATE_SCREENSHOTS=1 cargo xtask test the_page_works`.
import { fileURLToPath } from "node:url";
import { hills } from "../support/comfy.js";
import { button, card, expect, field, test } from "../support/studio.js";

test.skip(!process.env.UPDATE_SCREENSHOTS, "UPDATE_SCREENSHOTS is not set");
test.use({ viewport: { width: 1200, height: 680 } });

test("the README's pictures", async ({ page, harness }) => {
  const picture = (name) => ({
    path: fileURLToPath(new URL(`../../../docs/images/${name}.png`, import.meta.url)),
  });
  const { 1: painter, 3: saver } = hills(0, 512);
  const workflow = { 1: painter, 3: { ...saver, inputs: { ...saver.inputs, images: ["1", 0] } } };
  await harness.add("Square tiles", workflow, { description: "Small pictures for a grid." });
  const about = { description: "Layered hills under a low sun.", tags: ["文生图"] };
  const id = await harness.add("Landscape", workflow, about);
  await harness.route("workflows/skill", { id, action: "enable" });
  for (let seed = 1; seed < 18; seed++) harness.run(id, { seed });

  await page.route("**/comfy-workflows", (route) => route.fulfill({ json: { workflows: [] } }));
  await page.goto(harness.url);
  await button(card(page, "Landscape"), "Run…").click();
  await field(page, "Width").fill("640");
  await field(page, "Seed").fill("21");
  await button(page, "Run").click();
  await expect(page.getByText("640 × 512")).toBeVisible();
  await page.mouse.move(0, 0);
  await page.waitForTimeout(1000);
  await page.screenshot(picture("run"));

  await page.emulateMedia({ colorScheme: "dark" });
  await page.getByRole("tab", { name: "Assets" }).click();
  await button(page, "中文").click();
  await expect(card(page, "Landscape")).toHaveCount(18);
  await page.waitForTimeout(1000);
  await page.screenshot(picture("gallery"));
});
