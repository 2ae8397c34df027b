// A draft may be invalid in any way. It is edited as it came, and read through these lenient views.

import { toText } from "../../ui/json";

export type Fields = Record<string, unknown>;
export type Template = Fields;
export type Path = (string | number)[];

export const DEFAULT_PORT = "success";

export interface Step {
  index: number;
  /** Its id, unless an earlier node has that too. */
  key: string;
  id: string;
  uses: string;
  title: string;
  config: Fields;
  inputs: Fields;
  raw: Fields;
}

export interface Wire {
  index: number;
  id: string;
  source: string;
  target: string;
  port: string;
}

export function isObject(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function at(value: unknown, ...path: Path): unknown {
  const part = (whole: unknown, key: string | number) =>
    typeof whole === "object" && whole && Object.hasOwn(whole, key)
      ? (whole as Fields)[key]
      : undefined;
  return path.reduce(part, value);
}

export function objectAt(value: unknown, ...path: Path): Fields {
  const found = at(value, ...path);
  return isObject(found) ? found : {};
}

export function listAt(value: unknown, ...path: Path): unknown[] {
  const found = at(value, ...path);
  return Array.isArray(found) ? found : [];
}

export function textAt(value: unknown, ...path: Path): string {
  return toText(at(value, ...path));
}

export function stepsOf(template: Template): Step[] {
  const seen = new Set([""]);
  return listAt(template, "spec", "nodes").map((node, index) => {
    const id = textAt(node, "id");
    const key = seen.has(id) ? `${id}#${index}` : id;
    seen.add(id);
    const [uses, title] = [textAt(node, "uses"), textAt(node, "title")];
    return {
      index,
      key,
      id,
      uses,
      title,
      config: objectAt(node, "with"),
      inputs: objectAt(node, "inputs"),
      raw: objectAt(node),
    };
  });
}

export function wiresOf(template: Template): Wire[] {
  return listAt(template, "spec", "edges").map((edge, index) => ({
    index,
    id: textAt(edge, "id"),
    source: textAt(edge, "source"),
    target: textAt(edge, "target"),
    port: textAt(edge, "sourcePort") || DEFAULT_PORT,
  }));
}

export function nameOf({ title, id }: Step): string {
  return title ? `${title} (${id})` : id;
}

export function ancestorsOf(template: Template, id: string): Step[] {
  const [wires, found] = [wiresOf(template), new Set([id])];
  for (const next of found) {
    for (const { source, target } of wires) if (target === next) found.add(source);
  }
  return stepsOf(template).filter((step) => step.id !== id && found.has(step.id));
}
