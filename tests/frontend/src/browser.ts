import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type LaunchOptions, chromium } from "playwright-core";

export function launchBrowser(server: URL): Promise<Browser> {
  return chromium.launch(launchOptions(server));
}

/** A browser that reaches only the server's host. */
export function launchOptions(server: URL): LaunchOptions {
  return {
    executablePath: findChromium(),
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--no-proxy-server",
      // Request routing does not see the browser's own traffic.
      `--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE ${server.hostname}`,
    ],
  };
}

/** Without one, Playwright takes the browser that it installed itself. */
function findChromium(): string | undefined {
  const { CHROMIUM, PATH = "" } = process.env;
  if (CHROMIUM) return CHROMIUM;
  return PATH.split(delimiter)
    .map((directory) => join(directory, "chromium"))
    .find((path) => existsSync(path));
}
