import { utimesSync } from "node:fs";
import { createServer } from "node:http";
import { CANVAS, COMFYUI_URL, comfy, hills, saveCanvas, scaled } from "../support/comfy.js";
import { button, card, choose, expect, field, file, test, upload } from "../support/studio.js";

test("a canvas in a subfolder has its real date, a drawing and its flows", async ({
  page,
  harness,
  look,
}) => {
  const canvas = JSON.parse(CANVAS);
  const node = (id, type, more) => ({ id, type, pos: [0, 0], size: [260, 120], mode: 0, ...more });
  canvas.nodes.push(
    node(20, "EmptyImage", {
      outputs: [{ type: "IMAGE", links: [30] }],
      widgets_values: [64, 64, 1, 0],
    }),
    node(21, "PreviewImage", { inputs: [{ name: "images", type: "IMAGE", link: 30 }] }),
  );
  canvas.links.push([30, 20, 0, 21, 0, "IMAGE"]);
  canvas.nodes.forEach((it, at) => (it.pos = [(at % 5) * 330, at < 5 ? (at % 2) * 90 : 330]));
  const time = new Date("2026-03-15T12:00:00Z");
  utimesSync(saveCanvas("0 page/两个.json", JSON.stringify(canvas)), time, time);
  await page.goto(harness.url);
  const [row, dialog] = [card(page, "0 page/两个.json"), page.getByRole("dialog")];
  await expect(row).toContainText("Mar 15, 2026");
  await button(row, "View").click();
  await expect(page.getByText("#20 EmptyImage")).toBeVisible();
  await expect(page.getByText("#2 LoraLoader")).toHaveCount(0);
  await look("canvas");
  await button(row, "Extract").click();
  await expect(dialog.getByRole("radio", { name: "Each by itself" })).toBeChecked();
  await look("extract");
  await button(dialog, "Extract").click();
  await button(dialog, "Done").click();
  await expect(row).toContainText("Extracted 2");
});

test("Detect keeps an advanced parameter, and a 64-bit seed stays exact", async ({
  page,
  harness,
  look,
}) => {
  const [stored, typed] = ["18446744073709551613", "18446744073709551615"];
  const json = JSON.stringify(hills()).replace(/"seed":\d+/, `"seed":${stored}`);
  await page.goto(harness.url);
  await upload(page, button(page, "Import file"), file("api.json", `\uFEFF${json}`));
  await expect(page.getByLabel("Default of seed")).toHaveValue(stored);
  await expect(page.getByLabel("API prompt")).toContainText(stored);
  await button(page, "Advanced").click();
  await page.getByLabel("Node").selectOption("3");
  await page.getByLabel("Label (optional)").fill("File");
  await look("advanced");
  await button(page, "Add").click();
  await button(page, "Delete seed").click();
  await button(page, "Detect").click();
  await expect(page.getByLabel("Default of seed")).toHaveValue(stored);
  await expect(page.getByLabel("Label of filename_prefix")).toHaveValue("File");
  await button(page, "Save").click();

  await field(page, "Seed").fill(typed);
  await page.keyboard.press("Control+Enter");
  await page.getByRole("button", { name: /^Open .*png$/ }).click();
  await expect(page.getByRole("dialog")).toContainText(typed);
  const [{ promptId }] = (await harness.route("assets")).assets;
  expect(await (await fetch(`${COMFYUI_URL}/history/${promptId}`)).text()).toContain(typed);
  expect(await (await harness.send("/comfyui/workflows")).text()).toContain(`"seed": ${stored}`);
});

test("deleting asks first, and can be undone", async ({ page, harness, look }) => {
  const name = `<img src=x onerror="alert(1)">`;
  await harness.add(name, hills());
  await page.goto(harness.url);
  const dialog = page.getByRole("dialog");
  await button(card(page, name), "Delete").click();
  await expect(dialog.getByRole("heading")).toHaveText(`Delete ${name}?`);
  await button(dialog, "Cancel").click();
  expect((await harness.route("workflows")).total).toBe(1);
  await button(card(page, name), "Delete").click();
  await button(dialog, "Delete").click();
  await expect(card(page, name)).toHaveCount(0);
  await choose(page, button(page, "Presets and more"), "Deleted workflows");
  await look("deleted");
  await button(dialog, "Restore").click();
  await expect(card(page, name)).toBeVisible();
});

test("problems stand where they were caused, and typing survives", async ({
  page,
  harness,
  provoked,
  look,
}) => {
  provoked.push(/status of (400|502)/);
  await harness.add("Hills", hills());
  await page.goto(harness.url);
  await button(card(page, "Hills"), "Run…").click();
  await field(page, "Width").fill("9999");
  await expect(field(page, "Width")).toHaveAccessibleDescription(/2048/);
  await look("problem");
  await button(page, "Run").click();
  await expect(page.getByRole("alert")).toContainText("2048");
  await expect(field(page, "Width")).toHaveValue("9999");

  await button(card(page, "Hills"), "Edit").click();
  await field(page, "Name").fill("n".repeat(500));
  await button(page, "Save").click();
  await expect(page.getByRole("alert")).toContainText("name");
  await expect(field(page, "Name")).toHaveValue("n".repeat(500));
  await page.getByLabel("API prompt").fill("{ oops");
  await expect(page.getByRole("alert").first()).toContainText("position");

  await upload(page, button(page, "Import file"), file("notes.txt", "hello"));
  await expect(page.getByRole("dialog").getByRole("alert")).toContainText("notes.txt");
});

test("a failing canvas list offers a retry, and the other tabs work", async ({ page, harness }) => {
  let isBroken = true;
  const gateway = createServer(async ({ url }, response) => {
    if (isBroken && url.includes("userdata")) return response.writeHead(500).end();
    response.setHeader("content-type", "application/json").end(JSON.stringify(await comfy(url)));
  });
  await new Promise((done) => gateway.listen(0, "127.0.0.1", done).unref());
  await harness.configure({ baseUrl: `http://127.0.0.1:${gateway.address().port}` });
  saveCanvas("0 retried.json");
  await page.goto(harness.url);
  await expect(page.getByRole("alert")).toContainText("500");
  await page.getByRole("tab", { name: "Queue" }).click();
  await expect(page.getByText("Nothing runs or waits.")).toBeVisible();
  await page.getByRole("tab", { name: "Workflows" }).click();
  isBroken = false;
  await button(page, "Try again").click();
  await expect(card(page, "0 retried.json")).toBeVisible();
});

test("a part that throws leaves the others working", async ({ page, harness, provoked }) => {
  provoked.push(/TypeError/);
  await page.route("**/comfyui/assets?*", (route) =>
    route.fulfill({ json: { total: 1, assets: 7 } }),
  );
  await page.goto(harness.url);
  await page.getByRole("tab", { name: "Assets" }).click();
  await expect(page.getByRole("alert")).toBeVisible();
  await page.getByRole("tab", { name: "Queue" }).click();
  await expect(page.getByText("Nothing runs or waits.")).toBeVisible();
});

test("a pack's SVG runs no script, even opened by itself", async ({ page, harness, provoked }) => {
  provoked.push(/Blocked script execution|favicon/);
  const id = await harness.add("Hills", hills());
  const svg = `<svg xmlns="http://www.w3.org/2000/svg"><script>localStorage.ran = 1</script></svg>`;
  await harness.route("workflows/skill", { id, action: "enable" });
  const { path } = await harness.route(
    `workflows/skill/import?id=${id}&name=a.svg`,
    Buffer.from(svg),
  );
  await page.goto(harness.url);
  await page.goto(`${harness.origin}/comfyui/workflows/skill/raw?id=${id}&path=${path}`);
  await expect(page.locator("script")).toHaveCount(1);
  await page.goto(harness.url);
  expect(await page.evaluate(() => localStorage.ran)).toBeUndefined();
});

test("files come in by drop, paste and the picker", async ({ page, harness, look }) => {
  const { filename, subfolder } = harness.run(await harness.add("Hills", hills())).result.media[0];
  const png = await harness.send(`/comfyui/media?file=${filename}&subfolder=${subfolder}`);
  const bytes = Buffer.from(await png.arrayBuffer());
  await harness.add("Scale", scaled());
  await page.goto(harness.url);
  const dialog = page.getByRole("dialog");

  const dataTransfer = await page.evaluateHandle(
    (bytes) => {
      const data = new DataTransfer();
      data.items.add(new File([new Uint8Array(bytes)], "made.png"));
      return data;
    },
    [...bytes],
  );
  await card(page, "Hills").dispatchEvent("drop", { dataTransfer });
  await button(dialog, "Done").click();
  await expect(field(page, "Prompt")).toHaveValue("Hills at dawn");
  await expect(card(page, "made")).toBeVisible();

  await page.evaluate((text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    document.body.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
  }, String(CANVAS));
  await expect(dialog).toContainText("1 flow");
  await page.keyboard.press("Escape");

  await button(page, "Add slot").click();
  await page.getByRole("button", { name: "Choose a file" }).first().click();
  await upload(page, button(dialog, "Upload"), file("0 山.png", bytes));
  await page.getByRole("button", { name: "0 山.png 256 × 256" }).click();
  await expect(button(dialog, "0 山.png")).toHaveAttribute("aria-current", "true");
  await look("picker");
  await button(dialog, "None").press("Enter");
  await expect(page.getByText("1 slot, 0 loaded")).toBeVisible();
});
