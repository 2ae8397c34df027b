// Keeps what is registered with DSH in step with the harness's plugins, and collects what goes wrong.
import type { Context, Disposer } from "./dsh";
import type { Harness } from "./harness";
import type { Offer } from "./types";

export class Offers {
  /** By their subject. */
  private readonly noted = new Map<string, string[]>();

  constructor(
    private readonly ctx: Context,
    readonly harness: Harness,
  ) {}

  get problems(): string[] {
    const { failure, state } = this.harness;
    const noted = [...this.noted.values()].flat();
    return [...(failure ? [failure] : []), ...(state?.problems ?? []), ...noted];
  }

  /** All but those that a native DSH plugin does the job of. */
  get plugins(): Offer[] {
    const rows = [...(this.ctx.get("loader")?.entries() ?? [])].filter((row) => !row.disabled);
    return (this.harness.state?.plugins ?? []).filter(({ name, isBuiltIn }) => {
      const isTwin = (module: string) => new RegExp(`(^|/)dsh-${name}(-v\\d+)?$`).test(module);
      const twin = rows.find(
        ({ options }) => isTwin(options.name) || (isBuiltIn && options.id === name),
      );
      const warning = (module: string) =>
        `The DSH plugin ${module} is installed too, and the two would clash. So dsh-wasm's ${name} plugin ` +
        `stays off in DSH until you run \`dsh plugin remove ${module}\` for this profile.`;
      this.note(`twin of ${name}`, twin ? [warning(twin.options.name)] : []);
      return !twin;
    });
  }

  /** Replaces the problems with one subject, and logs the new ones. */
  note(subject: string, problems: string[]) {
    const fresh = problems.filter((problem) => !this.noted.get(subject)?.includes(problem));
    fresh.forEach((problem) => this.ctx.logger.warn("%s", problem));
    this.noted.set(subject, problems);
  }

  /** Calls `listener` now and after each news of the harness, for as long as `ctx` lives. */
  watch(ctx: Context, listener: () => void) {
    ctx.effect(() => {
      this.harness.listeners.add(listener);
      return () => this.harness.listeners.delete(listener);
    });
    listener();
  }

  /** Keeps each item of each plugin registered. One that DSH refuses leaves the others working. */
  keep<Item>(
    ctx: Context,
    what: string,
    itemsOf: (plugin: Offer) => Item[],
    register: (item: Item) => Disposer,
  ) {
    let [registered, disposers] = ["", [] as Disposer[]];
    const withdraw = () => disposers.forEach((dispose) => dispose());
    ctx.effect(() => withdraw);
    this.watch(ctx, () => {
      const items = this.plugins.flatMap(itemsOf);
      if (registered === JSON.stringify(items)) return;
      withdraw();
      const refusals: string[] = [];
      registered = JSON.stringify(items);
      disposers = items.flatMap((item) => {
        try {
          return [register(item)];
        } catch (error) {
          refusals.push(`DSH refused a ${what}: ${(error as Error).message}`);
          return [];
        }
      });
      this.note(what, refusals);
    });
  }
}
