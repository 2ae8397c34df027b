// A person in DSH's own page.
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test as base } from "./dsh.js";
import { button } from "./studio.js";

export const test = base.extend({
  async chat({ page, dsh, generation }, use) {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    await dsh.install("web");
    await dsh.web();
    await page.goto(dsh.url);
    for (const name of ["Continue", "Choose workspace", "Edit path"])
      await button(page, name).click();
    await page.keyboard.press("ControlOrMeta+A");
    await page.keyboard.insertText(dsh.workspace);
    await page.keyboard.press("Enter");
    await button(page, "Open").click();

    await use({
      async say(text) {
        await page.getByRole("textbox", { name: /^(Message|Describe)/ }).fill(text);
        await button(page, "Send message").click();
      },
      async openSettings(section) {
        if (generation === "new") await button(page, "Account menu").click();
        await page
          .getByRole(generation === "new" ? "menuitem" : "button", { name: "Settings" })
          .click();
        await button(page.getByRole("dialog"), section).click();
      },
      /** `SCREENSHOTS` names a folder for pictures of both themes. */
      async look(name) {
        for (const colorScheme of process.env.SCREENSHOTS ? ["dark", "light"] : []) {
          await page.emulateMedia({ colorScheme });
          await page.waitForTimeout(500);
          await page.screenshot({
            path: join(process.env.SCREENSHOTS, `dsh-${generation}-${name}-${colorScheme}.png`),
          });
        }
      },
    });
    expect(faults).toEqual([]);
    await page.close();
  },
});
