// The `/wasm` command.
import type { Context } from "./dsh";
import type { Offers } from "./offers";

export function offerStatus(ctx: Context, offers: Offers) {
  const handler = async () => {
    // Why it does not answer is among the problems.
    const checks = await offers.harness.ask({ method: "doctor" }).catch(() => []);
    const passed = checks.filter(({ ok }) => ok).map(({ message }) => message);
    const failed = checks.filter(({ ok }) => !ok).map(({ message }) => message);
    const problems = [...new Set([...offers.problems, ...failed])];
    const running = `All is well. Running: ${offers.plugins.map(({ name }) => name).join(", ") || "no plugin"}.`;
    const text = [...(problems.length ? problems : [running]), ...passed].join("\n");
    return { kind: problems.length ? ("error" as const) : ("success" as const), text };
  };
  const description = "Show dsh-wasm's plugins, their grants and their health";
  ctx.inject(["commands"], (ctx) => {
    ctx.effect(() => ctx.commands.register({ name: "wasm", description, handler }));
  });
}
