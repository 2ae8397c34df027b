// The fixtures of the page's tests. Each fails on a console error and on a request to elsewhere.
import { join } from "node:path";
import { AxeBuilder } from "@axe-core/playwright";
import { expect, test as base } from "@playwright/test";
import { comfy } from "./comfy.js";
import { Harness } from "./harness.js";

export { expect };

const PHONE = { width: 360, height: 700 };

export const test = base.extend({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  async harness({}, use) {
    await comfy("/history", { clear: true });
    const harness = new Harness();
    await harness.serve();
    await use(harness);
    await comfy("/queue", { clear: true });
    await comfy("/interrupt", {});
    harness.child.kill();
  },

  /** Patterns of the console errors that a test provokes. The browser logs each refused request. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  provoked: ({}, use) => use([]),

  async page({ page, harness, provoked }, use) {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => {
      if (message.type() === "error") faults.push(`${message.text()} ${message.location().url}`);
    });
    page.on("request", (request) => {
      const url = request.url();
      if (!url.startsWith(harness.origin) && !/^(data|blob):/.test(url)) faults.push(url);
    });
    await use(page);
    expect(faults.filter((fault) => !provoked.some((pattern) => pattern.test(fault)))).toEqual([]);
    await page.close();
  },

  look: ({ page }, use) => use((name) => look(page, name)),
});

export function button(within, name) {
  return within.getByRole("button", { name, exact: true });
}

export function field(within, name) {
  return within.getByRole("textbox", { name, exact: true });
}

export function card(page, name) {
  return page.getByRole("article", { name, exact: true });
}

export async function choose(page, menu, item) {
  await menu.click();
  await page.getByRole("menuitem", { name: item }).click();
}

export function file(name, content) {
  return { name, mimeType: "application/octet-stream", buffer: Buffer.from(content) };
}

export async function upload(page, opener, files) {
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), opener.click()]);
  await chooser.setFiles(files);
}

/** Checks what is shown in both themes, languages and widths. `SCREENSHOTS` names a folder for pictures. */
async function look(page, name) {
  const desktop = page.viewportSize();
  const switchLanguage = () => page.locator("header button[lang]").dispatchEvent("click");
  const check = async (variant, colorScheme, size, usesAxe) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize(size);
    await page.evaluate(() => new Promise((done) => setTimeout(done, 100)));
    const { SCREENSHOTS } = process.env;
    if (SCREENSHOTS) await page.screenshot({ path: join(SCREENSHOTS, `${name}-${variant}.png`) });
    expect.soft(await page.evaluate(tooWide), `${name} ${variant}`).toEqual([]);
    const { violations = [] } = usesAxe ? await new AxeBuilder({ page }).analyze() : {};
    const serious = violations.filter(({ impact }) => /serious|critical/.test(impact));
    const places = serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect.soft(places, `${name} ${variant}`).toEqual([]);
  };
  await check("light-en", "light", desktop, true);
  await check("dark-en-phone", "dark", PHONE, true);
  await switchLanguage();
  await check("light-zh-phone", "light", PHONE, false);
  await check("dark-zh", "dark", desktop, false);
  await switchLanguage();
  await page.emulateMedia({ colorScheme: "light" });
}

/** Whatever scrolls sideways. */
function tooWide() {
  const scrolls = (it) =>
    it === document.documentElement || getComputedStyle(it).overflowX === "auto";
  const all = [...document.querySelectorAll("*")];
  return all
    .filter((it) => it.scrollWidth > it.clientWidth + 1 && scrolls(it))
    .map((it) => it.className);
}
