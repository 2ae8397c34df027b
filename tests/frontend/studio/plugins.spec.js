import { once } from "node:events";
import { createServer } from "node:http";
import { button, expect, test, upload } from "../support/studio.js";

test("a plugin is installed, switched and removed in the settings", async ({
  page,
  harness,
  look,
}) => {
  await page.goto(`${harness.url}#_settings`);
  const [dialog, section] = [page.getByRole("dialog"), page.getByRole("region", { name: "probe" })];
  await upload(page, button(page, "Install a plugin…"), process.env.PROBE);
  await expect(dialog).toContainText("Read the folder that you name in the setting library");
  await look("consent");
  await button(dialog, "Allow and install").click();
  await section.getByLabel("scheme").fill("Basic");
  await button(section, "Save").click();
  await expect(section.getByText("Saved.")).toBeVisible();
  await button(section, "Switch off").click();
  await button(section, "Switch on").click();
  await expect(section.getByLabel("scheme")).toHaveValue("Basic");
  await look("third-party");
  await button(section, "Remove").click();
  await button(dialog, "Remove").click();
  await expect(section).toHaveCount(0);
});

test("a third party's page reaches only its own routes", async ({ page, harness, provoked }) => {
  provoked.push(
    /Content Security Policy|status of 40[45]|sandbox|Unsafe attempt/,
    /127\.0\.0\.1:\d+\/leak/,
  );
  const leaks = [];
  const outside = createServer(({ url }, response) => (leaks.push(url), response.end()));
  await once(outside.listen(0, "127.0.0.1").unref(), "listening");
  const leak = `http://127.0.0.1:${outside.address().port}/leak`;
  harness.command("plugin", "install", "--yes", process.env.NOTES);
  harness.command("notes", "add", "--text", "<b>Foxes</b>");
  await page.goto(`${harness.url}#notes`);
  const body = page.frameLocator(".dw-frame").frameLocator("iframe").locator("body");
  await expect(body).toContainText("<b>Foxes</b>");

  const seen = await body.evaluate(
    async (_, { leak, origin }) => {
      const attempt = (work) =>
        Promise.resolve()
          .then(work)
          .then(String, () => "refused");
      const get = (path, init) => attempt(async () => (await fetch(path, init)).status);
      // What a page can do without the `fetch` that it was given.
      const wish = (path) =>
        attempt(
          () =>
            new Promise((resolve) => {
              const { port1, port2 } = new MessageChannel();
              port1.onmessage = ({ data }) => resolve(data?.status);
              top.postMessage({ path, method: "GET", headers: [] }, "*", [port2]);
            }),
        );
      const direct = (url) =>
        attempt(
          () =>
            new Promise((onload, onerror) => {
              const request = Object.assign(new XMLHttpRequest(), {
                onload,
                onerror,
                withCredentials: true,
              });
              request.open("GET", url);
              request.send();
            }),
        );
      const picture = (src) => attempt(() => Object.assign(new Image(), { src }).decode());
      const paths = [
        "/../comfyui/workflows",
        "/%2e%2e/comfyui/workflows",
        "//comfyui/workflows",
        `${origin}/comfyui/workflows`,
        "/config",
      ];
      return {
        own: [await get("/all"), await wish("/all")],
        others: [
          ...(await Promise.all(paths.map(wish))),
          await get("/config", { method: "POST", body: "{}" }),
        ],
        rest: await Promise.all([
          get(leak),
          direct(leak),
          direct(`${origin}/comfyui/workflows`),
          picture(leak),
          ...[
            () => top.document.title,
            () => parent.document.title,
            () => localStorage.length,
            () => document.cookie,
          ].map(attempt),
          attempt(() => open(leak).closed),
          attempt(() => (top.location = leak)),
          attempt(() => (parent.location = leak)),
        ]),
      };
    },
    { leak, origin: harness.origin },
  );
  expect(seen).toEqual({
    own: ["200", "200"],
    others: Array(6).fill("404"),
    rest: Array(11).fill("refused"),
  });

  const blocked = page.waitForEvent("console", (message) => message.text().includes("Framing"));
  await body.evaluate((_, leak) => void (location.href = leak), leak);
  await blocked;
  expect(leaks).toEqual([]);
});
