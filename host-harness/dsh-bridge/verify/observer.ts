// A cordis plugin that the verifier puts into DSH beside the package.
import { createHook } from "node:async_hooks";
import { writeFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import type { Context } from "../src/dsh";
import { CHAIN, ECHO, type Observed, type Task } from "./observed";

/** DSH cuts its own shutdown off after this long. */
const DISPOSAL_MS = 5000;
const ACTIVE = 2;
const PATCH_MS = 30_000;
const SETTLE_MS = 500;
const RESOURCES: Record<string, string> = {
  Timeout: "A timer",
  PROCESSWRAP: "A child process",
  TCPSERVERWRAP: "A server",
  FSEVENTWRAP: "A file watcher",
  STATWATCHER: "A file watcher",
};

export const name = "dsh-wasm-verify";
export const inject = ["tools", "loader"];

export function apply(ctx: Context<"tools" | "loader">, task: Task) {
  const observed: Observed = { events: [], unknownTools: [] };
  const save = () => writeFileSync(task.report, JSON.stringify(observed));
  save();
  if (!task.unload) {
    watchTurn(ctx, observed, save);
    return;
  }
  void unload(ctx, task.unload)
    .catch((error: unknown) => [`It does not unload and load again: ${(error as Error).message}`])
    .then((leftovers) => {
      observed.leftovers = leftovers;
      save();
      process.kill(process.pid);
    });
}

function watchTurn(ctx: Context<"tools">, observed: Observed, save: () => void) {
  ctx.tools.register({
    name: ECHO,
    description: "Does nothing.",
    parameters: { type: "object", properties: {} },
    output: { schema: {}, render: () => [{ type: "text", text: "done" }] },
    execute: () => Promise.resolve(null),
  });
  const see = (event: string) => {
    observed.events = [...new Set([...observed.events, event])];
    save();
  };
  // By then every other listener is there, so ours come last.
  const stop = ctx.on("agent/created", () => {
    stop();
    for (const event of CHAIN)
      ctx.on(event, (...values: (() => unknown)[]) => (see(event), values.at(-1)?.()));
    ctx.on(
      "tools/result",
      (call: { name: string }, result: { error?: { info?: { code?: string } } }) => {
        if (result.error?.info?.code === "UNKNOWN_TOOL") observed.unknownTools.push(call.name);
        see("tools/result");
      },
    );
  });
}

/** Loads the package a second time, to see all that it starts, and gives what outlives it. */
async function unload(ctx: Context<"loader">, module: string): Promise<string[]> {
  await setTimeout(SETTLE_MS).then(() => ctx.loader.await());
  // DSH starts to watch its patches after it has booted.
  await setTimeout(2 * SETTLE_MS);
  const rows = () =>
    [...ctx.loader.entries()].filter(({ options }) => `${options.name}/`.startsWith(`${module}/`));
  // As a user does it. DSH watches that file.
  const turn = async (disabled: boolean) => {
    const patch = JSON.stringify(rows().map(({ options: { id } }) => ({ id, disabled })));
    writeFileSync(new URL("cordis.patch.yml", ctx.baseUrl), patch);
    const started = Date.now();
    while (rows().some(({ fiber }) => !fiber?.uid !== disabled)) {
      if (Date.now() - started > PATCH_MS) throw new Error("DSH does not follow its patch.");
      await setTimeout(50);
    }
  };
  const stops = async () => {
    const fibers = rows().flatMap(({ fiber }) => fiber ?? []);
    await turn(true);
    const disposed = Promise.all(fibers.map((fiber) => fiber.await())).then(() =>
      setTimeout(SETTLE_MS, true),
    );
    return Promise.race([disposed, setTimeout(DISPOSAL_MS, false)]);
  };
  const unfinished = [`Its disposers take more than ${DISPOSAL_MS / 1000} s.`];
  if (!rows().length) return ["The profile has no row for it."];
  if (!(await stops())) return unfinished;

  const alive = new Map<number, string>();
  const note = (id: number, what?: string) => {
    const frames = new Error().stack?.replaceAll("\\", "/").split("\n");
    const place = frames
      ?.find((frame) => frame.includes(`/${module}/`))
      ?.split(`/${module}/`)
      .at(-1);
    if (what && place)
      alive.set(
        id,
        `${what} from ${place.replace(")", "")} outlives it. Own it through ctx.effect.`,
      );
  };
  Error.stackTraceLimit = 50;
  const init = (id: number, type: string) => type in RESOURCES && note(id, RESOURCES[type]);
  createHook({ init, destroy: (id) => alive.delete(id) }).enable();
  const server = ctx.get("webServer");
  if (server) {
    const register = server.register.bind(server);
    let lastId = 0;
    server.register = (route) => {
      const id = --lastId;
      note(id, `The route ${route.path}`);
      const dispose = register(route);
      return () => (alive.delete(id), dispose());
    };
  }
  await turn(false);
  for (const { fiber, options } of rows()) {
    await fiber?.await();
    if (fiber?.state !== ACTIVE) throw new Error(`Its row ${options.id} does not become active.`);
  }
  await setTimeout(SETTLE_MS);

  return (await stops()) ? [...new Set(alive.values())] : unfinished;
}
