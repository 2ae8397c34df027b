import { expect } from "@playwright/test";
import { test as base } from "../support/chat.js";
import { call, onBothGenerations } from "../support/dsh.js";
import { chain, node, status, step } from "../support/flow.js";
import { button, field } from "../support/studio.js";

const test = base.extend({
  async dsh({ dsh }, use) {
    dsh.command("plugin", "enable", "flow", "--yes");
    await use(dsh);
  },
});

onBothGenerations(() => {
  test("the floating button opens the studio, and a card opens it at its run", async ({
    page,
    chat,
  }) => {
    const studio = page.getByRole("dialog", { name: "Workflow studio" });
    const template = chain("held", "Held back", step("hold", "core.wait", { signal: "go" }));
    await chat.say(call("workflow_run", { template }));
    await expect(page.getByText(/^The tool said: .*paused/)).toBeVisible();
    await chat.look("flow-card");

    await button(page, "Workflow studio").click();
    await expect(studio.getByRole("region", { name: "Recent runs" })).toContainText("Held back");
    await button(studio, "New workflow").click();
    await field(page, "Name").fill("Mine");
    await button(page, "Create").click();
    await field(studio, "Description").fill("Not saved yet");
    await chat.look("flow-editor");
    await button(studio, "Close the studio").click();
    await expect(studio).toBeHidden();

    await button(page, "Open the run").last().click();
    await expect(node(page, "hold").getByRole("img", { name: "Waiting" })).toBeVisible();
    await chat.look("flow-run");
    await button(studio, "Send the signal…").click();
    await button(page, "Send").click();
    await expect(status(page)).toHaveText("Completed");
    await button(studio, "Back").click();
    await expect(field(studio, "Description")).toHaveValue("Not saved yet");
    await button(studio, "Save").click();
    await expect(status(page)).toHaveText("Draft saved");
    await button(studio, "Close the studio").click();
    await expect(page.locator(".fl-chat").last()).toContainText("Completed");
  });
}, test);
