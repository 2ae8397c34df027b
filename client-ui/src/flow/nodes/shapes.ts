// What the catalogue says of a node, for drawing it and for suggestions. The compiler has the last word.

import type { Kind, Listing } from "../api/types";
import {
  DEFAULT_PORT,
  type Fields,
  type Step,
  type Template,
  type Wire,
  at,
  objectAt,
} from "../template/read";

export const TOOL = "dsh.tool@1";

export function kindOf(catalog: Listing, uses: string): Kind | undefined {
  return catalog.nodes.find((kind) => kind.uses === uses);
}

/** With those that an edge names wrongly, so that the edge can be seen and removed. */
export function portsOf(catalog: Listing, step: Step, wires: Wire[]): string[] {
  const own = kindOf(catalog, step.uses)?.ports ?? [DEFAULT_PORT];
  const error = at(step.raw, "policy", "onError") === "port" ? ["error"] : [];
  return [
    ...new Set([
      ...own,
      ...error,
      ...wires.filter(({ source }) => source === step.key).map(({ port }) => port),
    ]),
  ];
}

export function inputSchemaOf(catalog: Listing, step: Step): Fields {
  const tool =
    step.uses === TOOL ? catalog.tools.find(({ name }) => name === step.config.name) : undefined;
  return objectAt((tool ?? kindOf(catalog, step.uses))?.inputSchema);
}

/** Dotted paths into its output. */
export function outputPathsOf(catalog: Listing, template: Template, step: Step): string[] {
  const kind = kindOf(catalog, step.uses);
  if (kind?.role === "end") return Object.keys(step.inputs);
  if (kind?.role === "start") return pathsIn(at(template, "spec", "inputSchema"));
  const structured = pathsIn(step.config.outputSchema).map((path) => `structured.${path}`);
  return [
    ...new Set([
      ...pathsIn(kind?.outputSchema),
      ...structured,
      ...pathsIn(at(step.raw, "expects", "schema")),
    ]),
  ];
}

function pathsIn(schema: unknown): string[] {
  return Object.entries(objectAt(schema, "properties")).flatMap(([name, part]) => [
    name,
    ...pathsIn(part).map((path) => `${name}.${path}`),
  ]);
}
