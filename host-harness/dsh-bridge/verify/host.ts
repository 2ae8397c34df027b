// Runs a package on a real DSH, in a home of its own, with a scripted model.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startModel } from "./model";
import { CHAIN, ECHO, type Observed, type Task } from "./observed";
import type { Package } from "./package";
import { rule } from "./rule";

const TIME_LIMIT_MS = 120_000;
const QUOTED_LINES = 6;

/** `patch` is a file with the config that the package needs. */
export async function runOnHost(
  plugin: Package,
  host: string,
  scratch: string,
  patch: string | null,
) {
  // The first run, without the package, shows which tools are DSH's own.
  let builtIn: string[] | undefined;
  let called: string[] = [];
  const model = await startModel(({ messages, tools = [] }) => {
    if (messages.some(({ role }) => role === "tool")) return "Done.";
    const names = tools.map((tool) => tool.function.name);
    builtIn ??= names;
    called = names.filter((name) => !builtIn?.includes(name));
    return [...called, ECHO].map((name) => [name, "{}"]);
  });
  const [home, cwd] = [join(scratch, "home"), join(scratch, "workspace")];
  [home, cwd].forEach((folder) => mkdirSync(folder));
  const run = (program: string, words: string[]) =>
    execute(program, words, { cwd, env: { ...process.env, ...model.environment, DSH_HOME: home } });
  const must = async (what: string, ...command: Parameters<typeof run>) => {
    const { output, failure } = await run(...command);
    if (failure) throw new Error(`Cannot ${what}: ${failure}`);
    return output;
  };
  let runs = 0;
  const observe = async (words: string[], unload?: string) => {
    const config: Task = { report: join(scratch, `observed-${++runs}.json`), unload };
    const observer = {
      id: "dsh-wasm-verify",
      name: new URL("observer.js", import.meta.url).href,
      config,
    };
    writeFileSync(
      join(home, "cordis.patch.yml"),
      JSON.stringify([...model.patch, { insert: [observer] }]),
    );
    const { failure } = await run(host, words);
    const seen =
      existsSync(config.report) && (JSON.parse(readFileSync(config.report, "utf8")) as Observed);
    return { events: [], unknownTools: [], ...seen, failure };
  };

  const version = (
    await must(`run ${host}. Name DSH's program with --host`, host, ["--version"])
  ).trim();
  const alone = await observe(["--profile", "headless", "Verify."]);
  if (alone.failure) throw new Error(`This DSH fails without the package too: ${alone.failure}`);

  let tarball = plugin.path;
  if (statSync(tarball).isDirectory()) {
    await must("pack it", "npm", ["pack", tarball, "--pack-destination", scratch]);
    tarball = join(scratch, readdirSync(scratch).find((name) => name.endsWith(".tgz")) ?? "");
  }
  for (const profile of ["headless", "web"])
    await must("install it", host, ["plugin", "--profile", profile, "add", tarball]);
  const patched = patch ? ["--patch", patch] : [];
  const turn = await observe(["--profile", "headless", ...patched, "Verify."]);
  const web = await observe(
    ["--profile", "web", ...patched, "--no-open", "--port", "0"],
    plugin.manifest.name,
  );

  const missing = CHAIN.filter((event) => !turn.events.includes(event));
  const rules = [
    rule("Boot", "DSH boots with it and finishes a headless turn.", () => [turn.failure]),
    rule("7/7 chain", "A turn with a tool call passes all seven waterfalls.", () => [
      missing.length &&
        `${7 - missing.length}/7: ${missing.join(", ")} did not get through. Each listener must return next().`,
      !turn.events.includes("tools/result") && "No tool gave a result.",
    ]),
    rule(
      "R3",
      `No result carries UNKNOWN_TOOL. Called with no arguments: ${[...called, ECHO].join(", ")}.`,
      () => turn.unknownTools.map((tool) => `A call of ${tool} ended with UNKNOWN_TOOL.`),
    ),
    rule(
      "Disposal",
      "It unloads, leaves no timer, process, watcher or route, and loads again.",
      () => web.leftovers ?? [`DSH ended before it was unloaded: ${web.failure ?? ""}`],
    ),
  ];
  return {
    rules,
    host: version,
    waterfallFound: CHAIN.filter((it) => !missing.includes(it)),
    waterfallMissing: missing,
  };
}

function execute(
  program: string,
  words: string[],
  options: { cwd: string; env: NodeJS.ProcessEnv },
) {
  // On Windows these programs are batch files, which only a shell runs. No path there holds a quote.
  const shell = process.platform === "win32";
  const quote = (word: string) => (shell ? `"${word}"` : word);
  const limits = { timeout: TIME_LIMIT_MS, killSignal: "SIGKILL", maxBuffer: 64 << 20 } as const;
  return new Promise<{ output: string; failure?: string }>((resolve) => {
    const child = execFile(
      quote(program),
      words.map(quote),
      { ...options, ...limits, shell },
      (error, output, said) => {
        const lines = `${output}\n${said}`.split("\n").filter((line) => !/^\s*(at |$)/.test(line));
        const ending = error?.killed
          ? `it took more than ${TIME_LIMIT_MS / 1000} s`
          : (error?.signal ?? error?.code);
        const failure = [`It ended with ${String(ending)}.`, ...lines.slice(-QUOTED_LINES)].join(
          "\n",
        );
        resolve({ output, failure: error ? failure : undefined });
      },
    );
    child.stdin?.end();
  });
}
