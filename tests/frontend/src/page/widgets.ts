import type { Random } from "../random.ts";
import { app, type GraphNode, type Widget } from "./frontend.ts";

const WORDS = [
  "",
  "a red fox",
  "0",
  "two\nlines",
  'say "été" 猫 🦊',
  " a/b:c*d ",
  "randomize",
  "true",
];

export interface Control {
  node: GraphNode;
  widget: Widget;
}

export function controlsOf(nodes: GraphNode[]): Control[] {
  return nodes.flatMap((node) => (node.widgets ?? []).map((widget) => ({ node, widget })));
}

export function isText({ type, value }: Widget): boolean {
  return ["text", "string", "customtext", "textarea"].includes(type) && typeof value === "string";
}

export function setValue({ node, widget }: Control, value: unknown): void {
  widget.value = value;
  widget.callback?.(value, app.canvas, node);
}

/** Returns false if there is no control, or no other value that a user could give it. */
export function change(random: Random, control: Control | undefined): boolean {
  const value = control && otherValue(random, control.widget);
  if (!control || value === undefined) return false;
  setValue(control, value);
  return true;
}

export function changeSome(random: Random, node: GraphNode): void {
  // By position, because a dynamic combo replaces the widgets after it.
  for (let index = 0; index < (node.widgets?.length ?? 0); index++) {
    if (random.chance(0.5)) change(random, controlsOf([node])[index]);
  }
}

function otherValue(random: Random, widget: Widget): unknown {
  const other = (values: unknown[]) =>
    random.pick(values.filter((value) => value !== widget.value));
  if (isText(widget)) return other(WORDS);
  if (widget.type === "toggle") return !widget.value;
  if (widget.type === "combo") return other(choicesOf(widget));
  if (typeof widget.value !== "number") return undefined;
  const { min = 0, max = 100 } = widget.options;
  const low = Math.max(min, -4096);
  const high = Math.min(max, random.chance(0.8) ? low + 8192 : 2 ** 50);
  // The widget's callback rounds to its step.
  return low + Math.round(random.fraction() * (high - low) * 100) / 100;
}

function choicesOf({ options: { values } }: Widget): unknown[] {
  const choices = typeof values === "function" ? (values as () => unknown)() : values;
  return Array.isArray(choices) ? choices : [];
}
