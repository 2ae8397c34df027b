// The chat panel with the real CodeBuddy CLI, a scripted model and a stand-in for the app.
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { json } from "node:stream/consumers";
import { chromium } from "@playwright/test";
import { launchOptions } from "../src/browser.ts";
import { test as chatTest } from "./chat.js";
import { Harness, SCRATCH } from "./harness.js";
import { button, expect, field, test as studioTest } from "./studio.js";

const STAND_IN = new URL("../../peers/workbuddy.html", import.meta.url);

async function listen(handler) {
  const server = createServer(handler);
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return server;
}

async function freePort() {
  const server = await listen();
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

function write(path, text, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}

function processes() {
  const listed = execFileSync("ps", ["-ax", "-o", "pid=,ppid=,stat="], { encoding: "utf8" });
  const rows = listed.split("\n").map((line) => line.trim().split(/\s+/));
  return rows.filter(([, , state]) => state && !state.startsWith("Z"));
}

class Engine {
  home = realpathSync(mkdtempSync(join(SCRATCH, "codebuddy-")));
  cwd = join(this.home, "work");
  waiting = [];

  async prepare() {
    this.server = await listen(async (request, response) => {
      this.waiting.push({ asked: await json(request).catch(() => ({})), response });
    });
    this.cdpPort = await freePort();
    const url = `http://127.0.0.1:${this.server.address().port}/v1/chat/completions`;
    const limits = { maxInputTokens: 1e6, maxOutputTokens: 4096 };
    const abilities = { supportsToolCall: true, supportsReasoning: true };
    const model = {
      id: "mock",
      name: "Mock",
      vendor: "OpenAI",
      apiKey: "test-key",
      url,
      ...limits,
      ...abilities,
    };
    write(
      join(this.home, ".codebuddy/models.json"),
      JSON.stringify({ models: [model], availableModels: ["mock"] }),
    );
    const script = `#!/bin/sh
      export HOME='${this.home}'
      [ "$1" = --version ] || echo $$ > "$HOME/pid"
      exec '${process.env.CODEBUDDY}' "$@"`;
    write(join(this.home, "codebuddy"), script, 0o755);
    mkdirSync(this.cwd);
    mkdirSync(join(this.home, ".workbuddy/projects"), { recursive: true });
  }

  enableIn(harness) {
    const settings = {
      codebuddyPath: join(this.home, "codebuddy"),
      cliProjectsDir: join(this.home, ".codebuddy/projects"),
      wbProjectsDir: join(this.home, ".workbuddy/projects"),
      defaultCwd: this.cwd,
      allowedCwds: JSON.stringify([this.cwd]),
      defaultModel: "mock",
      skillContext: JSON.stringify({ enabled: false, skillDirs: [] }),
      cdpPort: String(this.cdpPort),
    };
    // The plugin is on before it has these settings, and makes its default folder in the home.
    harness.environment = { HOME: this.home };
    harness.command("plugin", "disable", "comfyui");
    harness.command("plugin", "enable", "wb-chat", "--yes");
    for (const [name, value] of Object.entries(settings))
      harness.command("config", "set", `wb-chat.${name}`, value);
  }

  /** The engine's next call of the model, which the test answers piece by piece. */
  async nextCall() {
    await expect.poll(() => this.waiting.length, { timeout: 60_000, intervals: [100] }).toBe(1);
    const { asked, response } = this.waiting.pop();
    response.writeHead(200, { "content-type": "text/event-stream" });
    const send = (choice, more) =>
      response.write(
        `data: ${JSON.stringify({ choices: [{ index: 0, ...choice }], ...more })}\n\n`,
      );
    const end = (finish_reason) => {
      send({ delta: {}, finish_reason }, { usage: { prompt_tokens: 1200, completion_tokens: 34 } });
      response.end("data: [DONE]\n\n");
    };
    return {
      heard: JSON.stringify(asked.messages),
      think: (reasoning_content) => send({ delta: { reasoning_content } }),
      say: (content) => send({ delta: { content } }),
      finish: () => end("stop"),
      call(name, given) {
        const called = { name, arguments: JSON.stringify(given) };
        send({
          delta: { tool_calls: [{ index: 0, id: "call_1", type: "function", function: called }] },
        });
        end("tool_calls");
      },
    };
  }

  /** Notes the processes of the running turn. Gives a function that lists those still there. */
  watchProcesses() {
    const [tree, all] = [[readFileSync(join(this.home, "pid"), "utf8").trim()], processes()];
    for (const id of tree)
      tree.push(...all.filter(([, parent]) => parent === id).map(([it]) => it));
    return () => processes().filter(([id]) => tree.includes(id));
  }

  /** A conversation in WorkBuddy's store. The user says the first text. */
  store(sessionId, aiTitle, texts, padding = 0) {
    const common = { sessionId, cwd: this.cwd, timestamp: Date.now() };
    const messages = texts.map((text, at) => ({
      ...common,
      id: `m${at}`,
      parentId: at ? `m${at - 1}` : undefined,
      type: "message",
      role: at % 2 ? "assistant" : "user",
      content: [{ type: at % 2 ? "output_text" : "input_text", text }],
    }));
    const lines = [...messages, { ...common, type: "ai-title", aiTitle }].map((it) =>
      JSON.stringify(it),
    );
    write(
      join(this.home, `.workbuddy/projects/work/${sessionId}.jsonl`),
      `${lines.join("\n")}${" ".repeat(padding)}\n`,
    );
  }
}

class Panel {
  constructor(page) {
    this.root = page.getByRole("region", { name: "WB chat", exact: true });
    this.box = field(this.root, "Message to WorkBuddy");
    this.reply = this.root.getByRole("article").last();
    this.receipt = this.reply.getByRole("list", { name: "Receipt" });
    this.earlier = this.root.getByRole("region", { name: "Earlier messages" });
    this.dialog = page.getByRole("dialog").last();
  }

  async say(text) {
    await this.box.fill(text);
    await expect(button(this.root, "Send")).toBeEnabled();
    await this.box.press("Enter");
  }

  /** `opener` is the start of its button's name. */
  async pick(opener, option) {
    await this.root.getByRole("button", { name: new RegExp(`^${opener}: `) }).click();
    await this.dialog.getByRole("button", { name: option }).click();
  }
}

const fixtures = {
  // eslint-disable-next-line no-empty-pattern -- Playwright reads the pattern.
  async engine({}, use) {
    const engine = new Engine();
    await engine.prepare();
    await use(engine);
    engine.server.close().closeAllConnections();
  },

  panel: ({ page }, use) => use(new Panel(page)),
};

export const standalone = studioTest.extend({
  ...fixtures,

  async harness({ engine }, use) {
    // ComfyUI's plugin is off, so there is nothing of it to configure.
    const harness = Object.assign(new Harness(), { configure() {} });
    engine.enableIn(harness);
    await harness.serve();
    await use(harness);
    harness.child.kill();
  },

  /** The stand-in's page, in a browser of its own. */
  async app({ engine }, use) {
    const { args, ...options } = launchOptions(new URL("http://127.0.0.1"));
    const browser = await chromium.launch({
      ...options,
      args: [...args, `--remote-debugging-port=${engine.cdpPort}`],
    });
    const page = await browser.newPage();
    await page.goto(STAND_IN.href);
    await use(page);
    await browser.close();
  },
});

export const inDsh = chatTest.extend({
  ...fixtures,

  async dsh({ dsh, engine }, use) {
    engine.enableIn(dsh);
    await use(dsh);
  },
});
