import { inDsh as test } from "../support/codebuddy.js";
import { onBothGenerations } from "../support/dsh.js";
import { button, expect } from "../support/studio.js";

onBothGenerations((generation) => {
  test("WB chat has a page, and leaving it ends the turn", async ({
    page,
    chat,
    engine,
    panel,
  }) => {
    await button(page, "WB chat").click();
    await expect(page.locator(".dw-cover")).toHaveCount(generation === "old" ? 1 : 0);
    await panel.say("Hello");
    (await engine.nextCall()).say("The **first** piece.\n\n![far](http://127.0.0.1:1/picture)\n");
    // Unlike the standalone page, DSH's has no content policy to fall back on.
    await expect(panel.reply.getByRole("link", { name: "far" })).toBeVisible();
    await chat.look("wb-chat");

    const left = engine.watchProcesses();
    expect(left()).not.toEqual([]);
    await page
      .getByRole("button", { name: generation === "old" ? /^Close$/ : /^New session/i })
      .last()
      .click();
    await expect(panel.root).toBeHidden();
    await expect.poll(left).toEqual([]);

    await button(page, "WB chat").click();
    await expect(panel.reply).toContainText(/first piece.*the panel was left/s);
  });
}, test);
