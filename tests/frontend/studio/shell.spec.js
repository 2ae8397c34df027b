import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hills } from "../support/comfy.js";
import { button, card, expect, test } from "../support/studio.js";

test("the first load is small, and nothing polls while events arrive", async ({
  page,
  harness,
}) => {
  await harness.add("Hills", hills());
  const [requests, sizes] = [[], []];
  page.on("request", (request) => requests.push(request.url()));
  page.on("requestfinished", (request) => sizes.push(request.sizes()));
  await page.clock.install();
  await page.goto(harness.url);
  await expect(card(page, "Hills")).toBeVisible();
  await page.getByRole("tab", { name: "Queue" }).click();
  await expect(page.getByText("Nothing runs or waits.")).toBeVisible();
  await page.waitForTimeout(1000);
  const bytes = (await Promise.all(sizes)).reduce((sum, it) => sum + it.responseBodySize, 0);
  expect(bytes).toBeLessThan(250_000);
  expect(requests.filter((url) => url.endsWith(".js"))).toEqual(
    Array(2).fill(expect.stringMatching(/main\.js$/)),
  );

  requests.length = 0;
  await page.clock.runFor(60_000);
  await page.waitForTimeout(500);
  expect(requests).toEqual([]);
});

test("long lists keep a bounded number of elements", async ({ page, harness, provoked }) => {
  provoked.push(/status of 404.*thumbnail/);
  const data = join(harness.home, "data/dsh-comfyui");
  const write = (name, count, make) =>
    writeFileSync(
      join(data, name),
      JSON.stringify(Array.from({ length: count }, (_, at) => make(at))),
    );
  mkdirSync(data, { recursive: true });
  write("workflows.json", 1000, (at) => ({ id: `${at}`, name: `Flow ${at}`, workflow: hills() }));
  write("assets.json", 20_000, (at) => ({
    promptId: `${at}`,
    ts: new Date(1.7e12 - at * 1000).toISOString(),
    workflowName: `Run ${at}`,
    media: [
      { filename: `${at}.png`, subfolder: "", type: "output", node: "3", index: 0, kind: "image" },
    ],
  }));
  await harness.restart();
  await page.goto(harness.url);
  const elements = () => page.locator("*").count();
  await expect(page.getByRole("button", { name: "Library 1000" })).toBeVisible();
  await page.locator(".cf-library").evaluate((list) => list.scrollTo(0, list.scrollHeight / 2));
  await expect(page.getByRole("article", { name: /^Flow [45]\d\d$/ }).first()).toBeVisible();
  expect(await elements()).toBeLessThan(1000);

  await page.getByRole("tab", { name: "Assets" }).click();
  await expect(page.getByText("20,000 runs")).toBeVisible();
  await page.locator(".cf-gallery").evaluate((grid) => grid.scrollTo(0, grid.scrollHeight));
  await expect(card(page, "Run 19999")).toBeVisible();
  // The filter has an option for each workflow.
  expect(await elements()).toBeLessThan(1000 + 2000);
});

test("a run needs only the keyboard", async ({ page, harness }) => {
  await harness.add("Hills", hills());
  await page.goto(harness.url);
  const press = async (target) => {
    await target.waitFor();
    for (let tabs = 0; tabs < 200 && !(await target.evaluate((it) => it.matches(":focus"))); tabs++)
      await page.keyboard.press("Tab");
    await page.keyboard.press("Enter");
  };
  const result = page.getByRole("button", { name: /^Open .*png$/ });
  await press(button(card(page, "Hills"), "Run…"));
  await press(button(page, "Run"));
  await press(result);
  await press(button(page, "Use as input"));
  await expect(page.getByText("It is in the load area.")).toBeVisible();
  await page.keyboard.press("Escape");
  await expect(result).toBeFocused();
});

test("the panel moves, stays in the window and remembers its place", async ({
  page,
  harness,
  look,
}) => {
  await harness.add("Hills", hills());
  await page.goto(`${harness.url}#_settings`);
  const panel = page.getByRole("region", { name: "ComfyUI panel" });
  await button(page, "ComfyUI panel").click();
  await expect(card(panel, "Hills")).toBeVisible();
  await look("panel");
  const start = await panel.boundingBox();
  await button(panel, "ComfyUI").hover();
  await page.mouse.down();
  await page.mouse.move(-500, -500);
  await page.mouse.up();
  await button(panel, "Resize").press("ArrowRight");
  await page.reload();
  await button(page, "ComfyUI panel").click();
  expect(await panel.boundingBox()).toEqual({ ...start, x: 8, y: 8, width: 416 });
  await button(panel, "Reset place and size").click();
  expect(await panel.boundingBox()).toEqual(start);
  await button(panel, "Close").click();
  await expect(panel).toBeHidden();
});

test("a refused setting keeps what was typed, and language and theme stay", async ({
  page,
  harness,
  provoked,
}) => {
  provoked.push(/status of 409/);
  await page.goto(`${harness.url}#_settings`);
  await page.getByLabel("Local copies").fill("many");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("alert")).toContainText("cacheMiB");
  await expect(page.getByLabel("Local copies")).toHaveValue("many");
  await page.getByLabel("Local copies").fill("77");
  await page.keyboard.press("Enter");
  await expect(page.getByText("Saved.")).toBeVisible();
  expect(harness.command("config", "get", "harness.cacheMiB")).toBe("77\n");

  await button(page, "Dark theme").click();
  await button(page, "中文").click();
  await page.reload();
  await expect(button(page, "测试连接")).toBeVisible();
  await expect(page.locator("body")).toHaveAttribute("data-ds-dark-theme");
});
