// Times the page at an address, in a fresh browser profile each time. Prints JSON.
import { launchBrowser } from "./browser.ts";

const ROUNDS = 7;
const url = new URL(process.argv[2] ?? "");
const browser = await launchBrowser(url);
const rounds = [];
for (let round = 0; round < ROUNDS; round++) {
  const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
  /** The page's own clock, at the first frame that has such an element. */
  const shown = async (selector: string) => {
    const time = (it: string) => (document.querySelector(it) ? performance.now() : 0);
    return (await page.waitForFunction(time, selector)).jsonValue();
  };
  await page.goto(url.href, { waitUntil: "commit" });
  const library = await shown(".cf-card");
  const clicked = await page.getByRole("tab", { name: "Assets" }).evaluate((tab) => {
    const before = performance.now();
    tab.dispatchEvent(new MouseEvent("mousedown", { bubbles: true }));
    return before;
  });
  const gallery = (await shown(".cf-gallery article")) - clicked;
  await page.locator(".cf-gallery").evaluate((grid) => {
    grid.scrollTo(0, grid.scrollHeight / 2);
  });
  await page.waitForTimeout(500);
  rounds.push({ library, gallery, elements: await page.locator(":not(option)").count() });
  await page.close();
}
await browser.close();
console.log(JSON.stringify(rounds));
