// Each edit gives a new template, in which all that it does not concern is as it was.

import {
  DEFAULT_PORT,
  type Fields,
  type Path,
  type Step,
  type Template,
  at,
  isObject,
  listAt,
  objectAt,
  stepsOf,
  wiresOf,
} from "./read";

export type Edit = (change: (template: Template) => Template) => void;

export const POSITIONS = ["layout", "canvas", "positions"];

/** `undefined` removes what is there. */
export function put(whole: Fields, path: Path, value: unknown): Fields {
  return at(whole, ...path) === value ? whole : (replaced(whole, path, value) as Fields);
}

function replaced(whole: unknown, [key, ...rest]: Path, value: unknown): unknown {
  if (key === undefined) return value;
  const part = replaced(at(whole, key), rest, value);
  if (typeof key === "number")
    return part === undefined
      ? listAt(whole).toSpliced(key, 1)
      : listAt(whole).toSpliced(key, 1, part);
  const fields = Object.entries({ ...objectAt(whole), [key]: part });
  return Object.fromEntries(fields.filter(([, it]) => it !== undefined));
}

function append(template: Template, list: string, item: Fields): Template {
  return put(template, ["spec", list], [...listAt(template, "spec", list), item]);
}

function unused(wanted: string, taken: { id: string }[]): string {
  let id = wanted;
  for (let count = 2; taken.some((it) => it.id === id); count++) id = `${wanted}-${count}`;
  return id;
}

export function blank(id: string, name: string): Template {
  const nodes = ["start", "end"].map((id) => ({ id, uses: `core.${id}@1`, with: {}, inputs: {} }));
  const edges = [{ id: "start-end", source: "start", target: "end" }];
  const [inputSchema, outputSchema] = [{ type: "object" }, { type: "object" }];
  return {
    apiVersion: "dsh.workflow/v1alpha1",
    kind: "WorkflowTemplate",
    metadata: { id, name },
    spec: { requires: [], inputSchema, outputSchema, nodes, edges, outputs: {} },
  };
}

export function withId(template: Template, id: string): Template {
  return put(template, ["metadata", "id"], id);
}

export function freeNodeId(template: Template, wanted: string): string {
  return unused(wanted, stepsOf(template));
}

export function addNode(template: Template, node: Fields): Template {
  return append(template, "nodes", node);
}

export function connect(
  template: Template,
  source: string,
  port: string,
  target: string,
): Template {
  const wires = wiresOf(template);
  if (wires.some((it) => it.source === source && it.port === port && it.target === target))
    return template;
  const id = unused(`${source}-${target}`, wires);
  return append(template, "edges", {
    id,
    source,
    target,
    ...(port !== DEFAULT_PORT && { sourcePort: port }),
  });
}

export function disconnect(template: Template, index: number): Template {
  return put(template, ["spec", "edges", index], undefined);
}

/** Bindings to it stay, so that the compiler points at each. */
export function removeNode(template: Template, { index, id }: Step): Template {
  const rest = put(template, ["spec", "nodes", index], undefined);
  if (stepsOf(rest).some((step) => step.id === id)) return rest;
  const attached = wiresOf(rest).filter(({ source, target }) => source === id || target === id);
  return attached.reduceRight(
    (it, wire) => disconnect(it, wire.index),
    put(rest, [...POSITIONS, id], undefined),
  );
}

export function renameNode(template: Template, { index, id, key }: Step, to: string): Template {
  const renamed = put(template, ["spec", "nodes", index, "id"], to);
  if (key !== id) return renamed;
  const bindingsIn = (...path: Path) =>
    Object.keys(objectAt(template, ...path)).flatMap((name) => references([...path, name]));
  const references = (path: Path): Path[] =>
    isObject(at(template, ...path))
      ? [
          [...path, "output", "node"],
          ...listAt(template, ...path, "firstOf").flatMap((_, option) =>
            references([...path, "firstOf", option]),
          ),
        ]
      : [];
  const paths = [
    ...wiresOf(template).flatMap((wire) =>
      ["source", "target"].map((end) => ["spec", "edges", wire.index, end]),
    ),
    ...stepsOf(template).flatMap((step) => bindingsIn("spec", "nodes", step.index, "inputs")),
    ...bindingsIn("spec", "outputs"),
  ];
  const rewritten = paths
    .filter((path) => at(template, ...path) === id)
    .reduce((it, path) => put(it, path, to), renamed);
  return put(
    put(rewritten, [...POSITIONS, id], undefined),
    [...POSITIONS, to],
    at(template, ...POSITIONS, id),
  );
}
