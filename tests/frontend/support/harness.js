// A fresh home, with the real binary serving it.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { COMFYUI_URL } from "./comfy.js";

export const { DSH_WASM, SCRATCH } = process.env;

/** It shares its compiled components with the other homes. */
export function freshHome() {
  const [home, compiled] = [mkdtempSync(join(SCRATCH, "home-")), process.env.COMPILED];
  mkdirSync(join(home, "dsh-wasm"));
  mkdirSync(compiled, { recursive: true });
  symlinkSync(compiled, join(home, "dsh-wasm/compiled"));
  return home;
}

export class Harness {
  home = freshHome();

  command(...words) {
    const env = { ...process.env, ...this.environment };
    return execFileSync(DSH_WASM, ["--home", this.home, ...words], { encoding: "utf8", env });
  }

  async serve() {
    this.child = spawn(DSH_WASM, ["--home", this.home, "serve", "--port", "0"]);
    [this.url] = await once(createInterface(this.child.stdout), "line");
    const [origin, token] = this.url.split("/?token=");
    [this.origin, this.headers] = [origin, { authorization: `Bearer ${token}` }];
    await this.configure({ baseUrl: COMFYUI_URL });
  }

  /** Each as its id and its command line. */
  processes() {
    const listed = execFileSync("ps", ["-axww", "-o", "pid=,args="], { encoding: "utf8" });
    return listed.split("\n").filter((line) => line.includes(`--home ${this.home}`));
  }

  /** The owner ends too, so the plugin reads its files again. */
  async restart() {
    this.child.kill();
    while (this.processes().length) await new Promise((done) => setTimeout(done, 100));
    await this.serve();
  }

  configure(patch) {
    return this.route("config", { patch });
  }

  async send(path, body) {
    const response = await fetch(this.origin + path, {
      headers: this.headers,
      ...(body && { method: "POST", body: Buffer.isBuffer(body) ? body : JSON.stringify(body) }),
    });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response;
  }

  async route(route, body) {
    return (await this.send(`/comfyui/${route}`, body)).json();
  }

  /** Saves a prompt with its recognised parameters, and gives its id. */
  async add(name, workflow, more = {}) {
    const { parameters } = await this.route("workflows/recognize?lang=en", { workflow });
    return (await this.route("workflows", { name, workflow, parameters, ...more })).workflow.id;
  }

  /** Runs a workflow to its end, as an agent does. */
  run(id, parameters = {}) {
    const asked = JSON.stringify({ action: "run", id, parameters });
    return JSON.parse(this.command("call", "comfyui_workflow", asked));
  }
}
