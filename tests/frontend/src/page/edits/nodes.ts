import { create, type Edit, instances, workingNodes } from "../edit.ts";
import type { Graph, GraphNode } from "../frontend.ts";
import { changeSome } from "../widgets.ts";
import { wireIn } from "../wiring.ts";

const ACTIVE = 0;
const MUTED = 2;
const BYPASSED = 4;

function toggleMode(mode: number, among: (graph: Graph) => GraphNode[], most: number): Edit {
  return ({ graph, random }) => {
    const nodes = among(graph);
    const chosen = Array.from({ length: random.integer(1, most) }, () => random.pick(nodes) ?? []);
    for (const node of new Set(chosen.flat())) node.mode = node.mode === mode ? ACTIVE : mode;
    return nodes.length > 0;
  };
}

export const bypass = toggleMode(BYPASSED, workingNodes, 4);
export const mute = toggleMode(MUTED, workingNodes, 2);
export const bypassInstance = toggleMode(BYPASSED, instances, 1);
export const muteInstance = toggleMode(MUTED, instances, 1);

export const add: Edit = (scope) => {
  const type = scope.random.pick(scope.classes);
  if (!type) return false;
  const node = create(scope, type);
  changeSome(scope.random, node);
  wireIn(scope, node);
  return true;
};

export const remove: Edit = ({ graph, random }) => {
  const node = random.pick(workingNodes(graph));
  if (!node) return false;
  graph.remove(node);
  return true;
};

export const retitle: Edit = ({ graph, random }) => {
  const node = random.pick(workingNodes(graph));
  if (!node) return false;
  // Another node's name makes %Node.widget% ambiguous.
  const borrowed = random.chance(0.4) ? random.pick(graph.nodes)?.type : undefined;
  node.title = borrowed ?? `Étape ${random.integer(1, 99)}`;
  return true;
};
