import type { CSSProperties } from "react";

/** Gives `--cf-flow` the colour of a flow: the accent, turned around the colour wheel. */
export function flowStyle(flow?: number | null): CSSProperties {
  const colour = flow
    ? `oklch(from var(--dw-accent) l c calc(h + ${(flow - 1) * 137.5}))`
    : "var(--dw-muted)";
  return { "--cf-flow": colour } as CSSProperties;
}
