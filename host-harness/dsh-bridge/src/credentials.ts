// Hands the harness those of DSH's credentials that a grant names, and no others.
import type { Context } from "./dsh";
import type { Offers } from "./offers";

const CHANGES = ["credentials/updated", "credentials/reference-updated"];

/** Gives a way to wait until the harness has the newest. */
export function lendCredentials(ctx: Context, offers: Offers): () => Promise<void> {
  const { harness } = offers;
  let lent = Promise.resolve();
  const lend = async () => {
    const [values, problems] = [{} as Record<string, string>, [] as string[]];
    for (const name of offers.plugins.flatMap(({ variables }) => variables)) {
      const found = await ctx
        .get("credentials")
        ?.resolve(name)
        .catch((error: unknown) => {
          problems.push(`DSH cannot look up the credential ${name}: ${(error as Error).message}`);
        });
      values[name] = found?.value ?? process.env[name] ?? "";
    }
    offers.note("credentials", problems);
    harness.tell({ method: "credentials", values });
  };
  const again = () => void (lent = lent.then(lend));
  offers.watch(ctx, again);
  ctx.inject(["credentials"], again);
  CHANGES.forEach((event) => ctx.on(event, again));
  return () => lent;
}
