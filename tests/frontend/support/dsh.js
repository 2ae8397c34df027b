// A real DSH in a fresh home, with our packed tarball installed and a scripted model.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, test as base } from "@playwright/test";
import { startModel } from "../../../host-harness/dsh-bridge/verify/model.ts";
import { COMFYUI_URL, comfy } from "./comfy.js";
import { Harness, SCRATCH } from "./harness.js";

export const HOSTS = { old: process.env.OLD_DSH, new: process.env.NEW_DSH };

/** A prompt that makes the model call a tool. */
export function call(tool, given) {
  return `CALL ${tool} ${typeof given === "string" ? given : JSON.stringify(given)}`;
}

export function textOf({ content }) {
  return typeof content === "string"
    ? content
    : (content ?? []).map((it) => it.text ?? "").join("");
}

/** It makes the call that it is asked for, fetches a job's output when told of its end, and repeats results. */
function script({ messages }) {
  const news = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  const [text, result] = [news.map(textOf).join("\n"), news.find(({ role }) => role === "tool")];
  const [asked, ended] = [/^CALL (\w+) (.*)$/m.exec(text), /background job ([\w-]+) \(/.exec(text)];
  if (text.includes("Are you there?")) return "Hello.";
  if (ended) return [["job_output", JSON.stringify({ job_id: ended[1] })]];
  if (asked) return [asked.slice(1)];
  if (result) return `The tool said: ${textOf(result).split("\n").slice(0, 2).join(" ")}`;
  return "Hello.";
}

class Dsh extends Harness {
  workspace = mkdtempSync(join(SCRATCH, "workspace-"));
  /** All that the model was sent. */
  requests = [];

  async prepare(program) {
    this.model = await startModel((asked) => (this.requests.push(asked), script(asked)));
    this.program = program;
    this.options = {
      cwd: this.workspace,
      env: { ...process.env, ...this.model.environment, DSH_HOME: this.home },
    };
    this.command("config", "set", "comfyui.baseUrl", COMFYUI_URL);
    this.patch();
  }

  /** Replaces the home's further rows. A running DSH follows. */
  patch(...rows) {
    writeFileSync(
      join(this.home, "cordis.patch.yml"),
      JSON.stringify([...this.model.patch, ...rows]),
    );
  }

  async dsh(...words) {
    const running = promisify(execFile)(this.program, words, this.options);
    running.child.stdin.end();
    return running;
  }

  install(profile, tarball = process.env.PACKAGE) {
    return this.dsh("plugin", "--profile", profile, "add", tarball);
  }

  /** One headless turn. Gives the text of the tool's result. */
  async ask(prompt) {
    this.printed = await this.dsh("--profile", "headless", prompt);
    return textOf(this.requests.at(-1).messages.findLast(({ role }) => role === "tool") ?? {});
  }

  async web() {
    // So that it finds no Documents folder to make a workspace in.
    const env = { ...this.options.env, XDG_CONFIG_HOME: this.home };
    this.child = spawn(this.program, ["web", "--no-open", "--port", "0"], { ...this.options, env });
    this.said = "";
    this.child.stderr.on("data", (text) => (this.said += text));
    for await (const line of createInterface(this.child.stdout)) {
      [this.url] = /http:\/\/127\S+/.exec(line) ?? [];
      if (this.url) break;
    }
    expect(this.url, this.said).toBeTruthy();
    this.child.stdout.resume();
    this.origin = new URL(this.url).origin;
    const login = await fetch(this.url, { redirect: "manual" });
    this.headers = { cookie: login.headers.get("set-cookie")?.split(";")[0] ?? "" };
    await expect.poll(() => this.send("/dsh-wasm/api/plugins").then(() => "up", String)).toBe("up");
  }

  async stop() {
    if (this.child?.kill()) await once(this.child, "exit");
  }
}

export const test = base.extend({
  generation: ["new", { option: true }],

  async dsh({ generation }, use) {
    const dsh = new Dsh();
    await dsh.prepare(HOSTS[generation]);
    await use(dsh);
    await dsh.stop();
    await comfy("/queue", { clear: true });
    await comfy("/interrupt", {});
    await expect.poll(() => dsh.processes()).toEqual([]);
  },
});

export function onBothGenerations(declare, tests = test) {
  for (const generation of Object.keys(HOSTS)) {
    tests.describe(`${generation} DSH`, () => {
      tests.use({ generation });
      declare(generation);
    });
  }
}
