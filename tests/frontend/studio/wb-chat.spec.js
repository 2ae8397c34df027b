import { readFileSync } from "node:fs";
import { join } from "node:path";
import { standalone as test } from "../support/codebuddy.js";
import { button, expect, field } from "../support/studio.js";

const PHONE = { width: 360, height: 700 };
const NO_APP = /503.*gui\/state/;
const RUN = "top.document.title='taken'";
const HOSTILE = `<script>${RUN}</script><img src=x onerror="${RUN}">

[run](javascript:${RUN}) ![far](http://127.0.0.1:1/picture) ![near](/picture)`;

test("a headless turn streams to a phone, and the next is stopped", async ({
  page,
  harness,
  engine,
  panel,
  look,
  provoked,
}) => {
  provoked.push(NO_APP, /400.*chat\/send/);
  await page.goto(`${harness.url}#wb-chat`);
  await expect(button(panel.root, "Headless")).toHaveAttribute("aria-pressed", "true");
  await expect(panel.root.getByRole("option", { name: /^full/ })).toBeDisabled();
  await expect(panel.root.getByText("Own key", { exact: true })).toBeVisible();
  await look("wb-chat-new");
  const desktop = page.viewportSize();
  await page.setViewportSize(PHONE);

  await field(panel.root, "Directory").fill(engine.home);
  await panel.say("Write a note");
  await expect(panel.root.getByRole("alert")).toContainText("allowedCwds");
  await field(panel.root, "Directory").fill("");
  await panel.box.press("Shift+Enter");
  await panel.box.pressSequentially("for me");
  await panel.box.dispatchEvent("keydown", { key: "Enter", isComposing: true });
  await expect(panel.box).toHaveValue("Write a note\nfor me");
  await panel.box.press("Enter");

  let model = await engine.nextCall();
  await expect(panel.box).toBeEmpty();
  await expect(button(panel.root, "App")).toBeDisabled();
  model.think("A file, then.");
  model.say("I will **write** it.\n");
  await expect(panel.reply.getByRole("strong")).toHaveText("write");
  model.call("Write", { file_path: join(engine.cwd, "note.txt"), content: "Milk" });
  model = await engine.nextCall();
  model.say("It is in `note.txt`.\n\n- The key is sk-abcd");
  model.say("efgh12345678\n- Nothing else changed");
  model.finish();
  await expect(panel.receipt).toContainText(/Profile edits.*tokens in.*1 masked/);
  await expect(panel.reply).toContainText(/13 characters.*Write.*note\.txt.*key is \[REDACTED\]/s);
  await expect(panel.reply.getByRole("img", { name: "Done" })).toBeVisible();
  expect(readFileSync(join(engine.cwd, "note.txt"), "utf8")).toBe("Milk");
  await page.setViewportSize(desktop);
  await look("wb-chat-reply");

  await page.reload();
  await panel.say("Go on");
  model = await engine.nextCall();
  expect(model.heard).toContain("Write a note");
  model.say(`${HOSTILE}\n\nAnd so on.\n`);
  await expect(panel.reply.getByRole("link", { name: "far" })).toBeVisible();
  await panel.reply.getByText("run", { exact: true }).click();
  await expect(panel.reply.locator("img, script")).toHaveCount(0);
  await expect(page).not.toHaveTitle(/taken/);

  const left = engine.watchProcesses();
  await button(panel.root, "Stop").click();
  await expect(panel.reply).toContainText("Stopped.");
  await expect.poll(left).toEqual([]);
});

test("a past conversation goes on, through a reload", async ({
  page,
  harness,
  engine,
  panel,
  look,
  provoked,
}) => {
  provoked.push(NO_APP);
  harness.command("config", "set", "wb-chat.detachGraceMs", "30000");
  engine.store("trip", "A trip to Suzhou", ["When should I go?", "In **April**."], 600_000);
  await page.goto(`${harness.url}#wb-chat`);
  await panel.pick("Conversations", /^A trip to Suzhou.*KB/);
  await expect(panel.earlier).toContainText("In April.");

  await panel.say("And where?");
  await button(panel.dialog, "Cancel").click();
  await panel.box.press("Enter");
  await button(panel.dialog, "Continue").click();
  const model = await engine.nextCall();
  expect(model.heard).toContain("When should I go?");
  model.say("To the gardens.\n");
  await expect(panel.reply).toContainText("To the gardens.");
  await page.reload();
  model.say("Then to the canals.");
  model.finish();
  await expect(panel.receipt).toBeVisible();
  await expect(panel.reply.locator(".dw-prose")).toHaveText("To the gardens.Then to the canals.");
  await look("wb-chat-past");
});

test("the app is driven from the panel", async ({ page, harness, app, panel, look }) => {
  await page.goto(`${harness.url}#wb-chat`);
  await expect(panel.earlier).toContainText("Answer 1");
  await panel.pick("Conversations", /^Topic 7$/);
  await expect(panel.earlier).toContainText("Answer 7");
  await panel.pick("Model", /^GLM-5.3 0.79×/);
  await expect(button(panel.root, "Model: GLM-5.3")).toBeVisible();

  await panel.say("Hello");
  await expect(panel.reply).toContainText("[GLM-5.3] You said: Hello.");
  await expect(app.getByText("You said: Hello.")).toBeVisible();
  await expect(panel.reply.getByRole("strong")).toHaveText("all");
  await look("wb-chat-app");

  await button(panel.root, "New task").click();
  await expect(panel.root.getByText("Talk to WorkBuddy")).toBeVisible();
});
