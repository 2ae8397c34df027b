import { type Edit, instances, workingNodes } from "../edit.ts";
import type { Graph } from "../frontend.ts";
import { change, type Control, controlsOf } from "../widgets.ts";

function changeOneOf(controls: (graph: Graph) => Control[]): Edit {
  return ({ graph, random }) => change(random, random.pick(controls(graph)));
}

export const value = changeOneOf((graph) => controlsOf(workingNodes(graph)));

export const promotedValue = changeOneOf((graph) => controlsOf(instances(graph)));

export const seedControl = changeOneOf((graph) =>
  controlsOf(graph.nodes).filter(({ widget }) => widget.name.includes("control_after_generate")),
);
