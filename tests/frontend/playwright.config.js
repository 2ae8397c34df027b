// The Rust tests start this, and name the binary and a running ComfyUI in the environment.
import { join } from "node:path";
import { defineConfig } from "@playwright/test";
import { launchOptions } from "./src/browser.ts";

export default defineConfig({
  outputDir: join(process.env.SCRATCH, "playwright"),
  reporter: "list",
  workers: 1,
  timeout: 180_000,
  expect: { timeout: 20_000 },
  use: {
    launchOptions: launchOptions(new URL("http://127.0.0.1")),
    viewport: { width: 1280, height: 800 },
    locale: "en-GB",
    actionTimeout: 20_000,
    screenshot: "only-on-failure",
  },
});
