import { call, onBothGenerations } from "../support/dsh.js";
import { inDsh as test } from "../support/notebook.js";
import { button, expect } from "../support/studio.js";

onBothGenerations((generation) => {
  test("the notebook's panel works beside the chat", async ({ page, dsh, chat, panel, model }) => {
    await chat.say("Hello");
    await button(page, "Notebook").click();
    await expect(panel.root).toBeVisible();
    await expect(page.locator(".dw-drawer")).toHaveCount(generation === "old" ? 1 : 0);

    await panel.typeRunAndInterrupt();
    await panel.useKeysAfterClickingBlankSpace();
    await button(panel.root, "AI settings").click();
    await page.getByRole("menuitemcheckbox", { name: /^writer/ }).click();
    await panel.cancelAndAcceptAnAiEdit(model, chat.look);
    await panel.watchTheAgentEdit((tool, given) => chat.say(call(tool, given)));
    await expect(page.getByText(/^The tool said/)).toBeVisible();

    // These letters are commands in the panel, and must not be in the chat.
    const composer = page.getByRole("textbox", { name: /^(Message|Describe)/ });
    await composer.click();
    await panel.keys.type("add a box");
    await panel.editors.first().click();
    await button(panel.root, "Send to chat").click();
    await expect
      .poll(() => composer.evaluate((it) => it.value ?? it.innerText))
      .toMatch(/^add a box\n+.*, cell 1 .*\n+```python\n+x = 7/);
    await expect(panel.cells).toHaveCount(2);
    await chat.look("notebook");

    // Unlike the standalone page, DSH's has no content policy to fall back on.
    await panel.openHostileMarkup(dsh.workspace);
  });
}, test);
