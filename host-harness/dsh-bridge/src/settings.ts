// Settings that stand in DSH's files. The harness takes each over when it is new or has changed.
import { readFileSync, unwatchFile, watchFile } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import z from "@deepseek-ai/schemastery";
import { parse } from "yaml";
import type { Context } from "./dsh";
import type { Offers } from "./offers";

/** By plugin, then by key. */
export type Values = Record<string, Record<string, unknown>>;

const WATCH = { persistent: false, interval: 1000 };

export function values() {
  return z.dict(z.any()).default({});
}

/** Gives a way to wait until the harness has the newest. */
export function adoptSettings(ctx: Context, offers: Offers, home: string, own: () => Values) {
  const profile = ctx.baseUrl ? fileURLToPath(ctx.baseUrl) : home;
  const sources = new Map<string, () => Values>();
  let adopted = Promise.resolve();
  const adopt = async () => {
    for (const [source, read] of offers.harness.failure || !offers.harness.state ? [] : sources) {
      const asking = async () => offers.harness.ask({ method: "adopt", source, settings: read() });
      const problems = await asking().catch((error: unknown) => [(error as Error).message]);
      offers.note(
        source,
        problems.map((problem) => `A setting in ${source} is not used. ${problem}`),
      );
    }
  };
  const again = () => void (adopted = adopted.then(adopt));

  // From the lowest of DSH's layers to the highest. Its newer hosts rename `settings.yaml`.
  const patches = [profile, home].map((folder) => join(folder, "cordis.patch.yml"));
  const documents = ["settings.yaml.imported", "settings.yaml"].map((name) => join(home, name));
  const builtIn = () => offers.plugins.filter((it) => it.isBuiltIn).map(({ name }) => name);
  for (const file of [...documents.slice(0, 1), ...patches, ...documents.slice(1)]) {
    sources.set(file, () => nativeSettings(file, builtIn()));
    ctx.effect(() => (watchFile(file, WATCH, again), () => unwatchFile(file, again)));
  }

  sources.set(`the dsh-wasm row of ${profile}`, own);
  ctx.on("loader/volatile-update", again);
  ctx.inject(["settings"], (inner) => {
    const { settings } = inner;
    if ("configure" in settings)
      return inner.effect(() => settings.configure({ auto: false }, ctx.fiber));
    const scope = settings.register("dsh-wasm", z.object({ settings: values() }));
    sources.set("the dsh-wasm section of DSH's settings", () => scope.get().settings);
    inner.effect(() => scope.watch(again));
    again();
  });

  let seen = "";
  offers.watch(ctx, () => {
    const now = JSON.stringify([offers.harness.generation, offers.plugins.map(({ name }) => name)]);
    if (seen !== now) again();
    seen = now;
  });
  return () => adopted;
}

/**
 * What a native DSH plugin of one of these names was given, as a section or as a patch's row. The
 * file is read because registering that name would break such a plugin if it is still installed.
 */
function nativeSettings(file: string, names: string[]): Values {
  let text = "";
  try {
    text = readFileSync(file, "utf8");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ENOENT") throw error;
  }
  // Only DSH can work out an expression.
  const customTags = [{ tag: "tag:yaml.org,2002:js", resolve: () => null }];
  const content = parse(text, { customTags, logLevel: "error" }) as
    { id?: string; config?: object }[] | Record<string, object | undefined> | null;
  const sectionOf = (name: string) =>
    Array.isArray(content)
      ? content.findLast((row) => row.id === name && row.config)?.config
      : content?.[name];
  const known = (name: string) =>
    Object.entries(sectionOf(name) ?? {}).filter(([, value]) => value !== null);
  return Object.fromEntries(names.map((name) => [name, Object.fromEntries(known(name))]));
}
