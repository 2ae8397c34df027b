// The harness as a child process: JSON lines both ways, and restarts within a limit.
import { accessSync, chmodSync, constants } from "node:fs";
import { tmpdir } from "node:os";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import type { Child, Context } from "./dsh";
import type { Asked, Cause, Messages, Piece, State, Told, Wanted } from "./types";

const MAX_RESTARTS = 3;
const RESTART_WINDOW_MS = 60_000;
const GRACE_MS = 3000;

/** The harness ended before it answered. */
export class Lost extends Error {}

/** Why DSH cannot do what a plugin wants. */
export class Refusal extends Error {
  constructor(
    readonly kind: Lowercase<Cause>,
    readonly code: string,
    message: string,
  ) {
    super(message);
  }
}

/** Answers JSON, after any number of parts. */
type Serve = (wanted: Wanted, signal: AbortSignal, send: (json: string) => void) => Promise<string>;

const CAUSES = { absent: "Absent", denied: "Denied", failed: "Failed", lost: "Lost" } as const;

interface Pending {
  resolve: (value: never) => void;
  reject: (error: Error) => void;
}

export class Harness {
  /** The last that was heard. It outlives a crash, so that tools and routes stay. */
  state?: State;
  /** Why it is not running. */
  failure?: string;
  /** Counts the starts, since a new process has forgotten what it was told. */
  generation = 0;
  readonly listeners = new Set<() => void>();
  serve?: Serve;

  private child?: Child;
  private started?: Promise<void>;
  private ends: number[] = [];
  private isClosed = false;
  private lastId = 0;
  private readonly pending = new Map<number, Pending>();
  private readonly serving = new Map<number, AbortController>();

  constructor(
    private readonly ctx: Context<"subprocess">,
    private readonly binary: string,
    private readonly home: string,
  ) {
    ctx.effect(() => () => this.close());
  }

  /** Settles once it runs or has failed. Past the limit it stays down for a while. */
  start(): Promise<void> {
    this.ends = this.ends.filter((time) => Date.now() - time < RESTART_WINDOW_MS);
    if (this.isClosed || this.ends.length > MAX_RESTARTS) return Promise.resolve();
    return (this.started ??= new Promise((ready) => {
      void this.run(ready)
        .catch((error: unknown) => `It cannot start: ${(error as Error).message}.`)
        .then((reason) => this.ended(reason))
        .then(ready);
    }));
  }

  /** `cancel` cancels a call, which is then answered all the same. */
  async ask<Method extends keyof Messages["answers"]>(
    asked: Asked & { method: Method },
    cancel?: AbortSignal,
  ): Promise<Messages["answers"][Method]> {
    await this.start();
    if (!this.child) throw new Error(this.failure ?? "dsh-wasm is unloaded.");
    cancel?.throwIfAborted();
    const id = ++this.lastId;
    const onAbort = () => this.tell({ method: "cancel", call: id });
    cancel?.addEventListener("abort", onAbort);
    this.tell(asked, id);
    return new Promise<never>((resolve, reject) => {
      this.pending.set(id, { resolve, reject });
    }).finally(() => {
      this.pending.delete(id);
      cancel?.removeEventListener("abort", onAbort);
    });
  }

  /** Wants no answer, and starts nothing. */
  tell(asked: Asked, id = 0) {
    this.child?.stdin.write(`${JSON.stringify({ id, asked })}\n`);
  }

  /** Gives the reason for its end. */
  private async run(ready: () => void): Promise<string> {
    const child = this.ctx.subprocess.spawn({
      argv: [this.binary || packagedBinary(), "--home", this.home, "__bridge"],
      cwd: tmpdir(),
      graceMs: GRACE_MS,
      stdio: { stdin: "pipe", stdout: "pipe", stderr: "pipe" },
    });
    this.child = child;
    this.generation++;
    // `done` says why it has gone.
    child.stdin.on("error", () => undefined);
    createInterface(child.stdout).on("line", (line) => {
      try {
        this.hear(JSON.parse(line) as Told);
        ready();
      } catch {
        child.terminate();
      }
    });
    const [{ exitCode, signal }, said] = await Promise.all([child.done, text(child.stderr)]);
    return said.trim() || `It ended with ${signal ?? `exit code ${String(exitCode)}`}.`;
  }

  private hear(told: Told) {
    if (this.isClosed) return;
    if (told.kind === "answer") return this.pending.get(told.id)?.resolve(told.value as never);
    if (told.kind === "failure") return this.pending.get(told.id)?.reject(new Error(told.message));
    if (told.kind === "want") {
      this.lend(told.id, told.wanted);
      return;
    }
    if (told.kind === "withdraw") return this.serving.get(told.id)?.abort();
    [this.state, this.failure] = [told.state, undefined];
    this.listeners.forEach((listener) => listener());
  }

  private lend(to: number, wanted: Wanted) {
    const [{ generation }, withdrawn] = [this, new AbortController()];
    const reply = (piece: Piece) => {
      if (generation !== this.generation) return;
      if (piece.kind !== "part") this.serving.delete(to);
      this.tell({ method: "reply", to, piece });
    };
    this.serving.set(to, withdrawn);
    this.serve?.(wanted, withdrawn.signal, (json) => reply({ kind: "part", json })).then(
      (json) => reply({ kind: "last", json }),
      (error: unknown) => {
        const { kind, code } =
          error instanceof Refusal ? error : ({ kind: "failed", code: "HOST_FAILED" } as const);
        reply({ kind: "failure", cause: CAUSES[kind], code, message: (error as Error).message });
      },
    );
  }

  private async ended(reason: string) {
    this.serving.clear();
    [this.child, this.started] = [undefined, undefined];
    this.failure = `The dsh-wasm harness is not running. ${reason}`;
    this.pending.forEach(({ reject }) => reject(new Lost(this.failure)));
    if (this.isClosed) return;
    if (this.ends.push(Date.now()) > MAX_RESTARTS) {
      this.failure += " It is tried again when it is needed, in a minute at the earliest.";
      this.ctx.logger.warn("%s", this.failure);
    }
    await this.start();
  }

  /** The end of its input is how the harness is told to leave. Its jobs go on. */
  private async close() {
    this.isClosed = true;
    const { child } = this;
    child?.stdin.end();
    const timer = setTimeout(() => child?.terminate(), GRACE_MS);
    await child?.done.catch(() => undefined);
    clearTimeout(timer);
  }
}

function packagedBinary(): string {
  const name = process.platform === "win32" ? "dsh-wasm.exe" : "dsh-wasm";
  const path = fileURLToPath(new URL(`../bin/${name}`, import.meta.url));
  try {
    accessSync(path, constants.X_OK);
  } catch {
    // Some package managers drop the executable bit.
    chmodSync(path, 0o755);
  }
  return path;
}
