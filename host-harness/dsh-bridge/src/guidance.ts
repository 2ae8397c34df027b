// The plugins' skills and standing instructions.
import type { Context } from "./dsh";
import type { Offers } from "./offers";

/** Among DSH's own sections on tools. */
const ORDER = 150;

export function offerGuidance(ctx: Context, offers: Offers) {
  ctx.inject(["skills"], (ctx) =>
    offers.keep(
      ctx,
      "skill",
      (plugin) => plugin.skills,
      ({ body, ...skill }) => ctx.skills.register({ ...skill, source: "runtime", content: body }),
    ),
  );
  // DSH expands `{{…}}` in a section, and not in a variable's value.
  ctx.inject(["systemPrompt"], (ctx) => {
    const text = () =>
      offers.plugins.flatMap(({ instructions }) => instructions ?? []).join("\n\n");
    ctx.effect(() => ctx.systemPrompt.variable("dsh_wasm", text));
    ctx.effect(() =>
      ctx.systemPrompt.section({ name: "dsh-wasm", order: ORDER, text: "{{dsh_wasm}}" }),
    );
  });
}
