// The one cordis plugin that puts every component into DSH. It knows none of them by name.
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { setTimeout } from "node:timers/promises";
import z from "@deepseek-ai/schemastery";
import { lendCredentials } from "./credentials";
import type { Context } from "./dsh";
import { offerGuidance } from "./guidance";
import { Harness } from "./harness";
import { NestedCalls } from "./nested";
import { Offers } from "./offers";
import { serveRoutes } from "./routes";
import { lendServices } from "./services";
import { type Values, adoptSettings, values } from "./settings";
import { offerStatus } from "./status";
import { offerTools } from "./tools";

/** The first start compiles the plugins. One that takes longer goes on after DSH has booted. */
const BOOT_PATIENCE_MS = 30_000;

export const name = "dsh-wasm";
export const inject = ["tools", "subprocess"];
export const Config = z.object({
  binary: z.string().default("").description("A dsh-wasm to run in place of the package's own."),
  settings: values().volatile().description("The plugins' settings, by plugin and then by key."),
});

interface Configured {
  binary: string;
  settings: { get: () => Values };
}

/** Older hosts do not boot if this throws, so nothing that can fail is allowed to. */
export async function apply(ctx: Context<"tools" | "subprocess">, config: Configured) {
  const home = resolve(process.env.DSH_HOME || join(homedir(), ".dsh"));
  const harness = new Harness(ctx, config.binary, home);
  const offers = new Offers(ctx, harness);
  const adopted = adoptSettings(ctx, offers, home, () => config.settings.get());
  const lent = lendCredentials(ctx, offers);
  const nested = new NestedCalls(ctx, (name) =>
    offers.plugins.some(({ tools }) => tools.some((it) => it.name === name)),
  );
  const announce = lendServices(ctx, harness, nested);
  const prepared = () => adopted().then(lent).then(announce);
  offerTools(ctx, offers, { prepared, nested, origin: serveRoutes(ctx, offers) });
  offerGuidance(ctx, offers);
  offerStatus(ctx, offers);

  const booted = new AbortController();
  const patience = setTimeout(BOOT_PATIENCE_MS, undefined, booted);
  await Promise.race([harness.start().then(prepared), patience]);
  booted.abort();
}
