import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import type { Browser, Page, Route } from "playwright-core";
import type { Outcome } from "./protocol.ts";

const TIME_LIMIT_MS = 120_000;

const SETTINGS = {
  "Comfy.EnableWorkflowViewRestore": false,
  "Comfy.Locale": "en",
  "Comfy.Minimap.Visible": false,
  "Comfy.Notification.ShowVersionUpdates": false,
  "Comfy.RightSidePanel.IsOpen": false,
  "Comfy.TutorialCompleted": true,
  "Comfy.VueNodes.Enabled": false,
  "Comfy.Workflow.Persist": false,
};

export async function openTab(browser: Browser, server: URL): Promise<Page> {
  const page = await browser.newPage({
    serviceWorkers: "block",
    locale: "en-US",
    timezoneId: "UTC",
  });
  page.setDefaultTimeout(TIME_LIMIT_MS);
  await page.route("**/*", (route) => answer(route, server));
  await page.goto(server.href);
  await page.waitForFunction("window.app?.extensionManager?.workflow?.activeWorkflow != null");
  await page.addScriptTag({ content: pageScript() });
  return page;
}

/** A hang ends the run: dropping the case would make the output depend on the machine's speed. */
export async function makeCase(
  page: Page,
  template: string,
  seed: string,
  classes: string[],
): Promise<Outcome> {
  const timer = setTimeout(() => void page.close({ reason: `case ${seed} hangs` }), TIME_LIMIT_MS);
  try {
    return await page.evaluate(
      async (job) => (await window.oracle).makeCase(job.template, job.seed, job.classes),
      { template, seed, classes },
    );
  } finally {
    clearTimeout(timer);
  }
}

function answer(route: Route, server: URL): Promise<void> {
  const request = route.request();
  const { origin, pathname } = new URL(request.url());
  if (origin !== server.origin) return route.abort();
  // The server's stored settings must neither shape the cases nor be changed by them.
  if (pathname.includes("/api/settings")) return route.fulfill({ json: SETTINGS });
  // Nothing is written to the server. So nodes that upload a capture named by the clock throw.
  if (request.method() !== "GET") return route.abort();
  // Previews resize their nodes whenever they happen to arrive.
  if (pathname.endsWith("/view")) return route.abort();
  return route.continue();
}

function pageScript(): string {
  const entry = fileURLToPath(new URL("page/main.ts", import.meta.url));
  const { outputFiles } = buildSync({ entryPoints: [entry], bundle: true, write: false });
  return outputFiles.map(({ text }) => text).join("");
}
