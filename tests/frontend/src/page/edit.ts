import type { Random } from "../random.ts";
import { type Graph, type GraphNode, LiteGraph } from "./frontend.ts";

export interface Scope {
  graph: Graph;
  random: Random;
  classes: string[];
}

/** Returns false if the graph offers nothing to do it to. */
export type Edit = (scope: Scope) => boolean;

export function workingNodes(graph: Graph): GraphNode[] {
  return graph.nodes.filter(({ inputs, outputs }) => inputs.length + outputs.length > 0);
}

export function instances(graph: Graph): GraphNode[] {
  return graph.nodes.filter(({ subgraph }) => subgraph);
}

export function create({ graph, random }: Scope, type: string): GraphNode {
  const node = LiteGraph.createNode(type);
  if (!node) throw new Error(`the frontend cannot create a ${type}`);
  node.pos = [random.integer(0, 2000), random.integer(0, 1000)];
  graph.add(node);
  return node;
}
