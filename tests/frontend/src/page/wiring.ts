import type { Scope } from "./edit.ts";
import {
  type Graph,
  type GraphNode,
  type Input,
  isSubgraph,
  LiteGraph,
  type SlotType,
} from "./frontend.ts";

export interface Target {
  node: GraphNode;
  input: Input;
}

/** A node's output, or an input of the enclosing subgraph. */
export interface Source {
  node?: GraphNode;
  type: SlotType;
  connect(target: Target): boolean;
}

export function targetsOf(nodes: GraphNode[]): Target[] {
  return nodes.flatMap((node) => node.inputs.map((input) => ({ node, input })));
}

export function linkedTargets(graph: Graph): Target[] {
  return targetsOf(graph.nodes).filter(({ input }) => input.link != null);
}

export function slotOf({ node, input }: Target): number {
  return node.inputs.findIndex(({ name }) => name === input.name);
}

export function sourcesOf(node: GraphNode): Source[] {
  return node.outputs.map(({ type }, slot) => ({
    node,
    type,
    connect: (target) => node.connect(slot, target.node, slotOf(target)) != null,
  }));
}

export function portSources(graph: Graph): Source[] {
  return (isSubgraph(graph) ? graph.inputs : []).map((port) => ({
    type: port.type,
    connect: ({ node, input }) => port.connect(input, node) != null,
  }));
}

export function sourceOf(graph: Graph, input: Input): Source | undefined {
  const link = input.link == null ? undefined : graph.links.get(input.link);
  if (!link) return undefined;
  const node = graph.getNodeById(link.origin_id);
  return (node ? sourcesOf(node) : portSources(graph))[link.origin_slot];
}

export function feeders(graph: Graph, node: GraphNode): GraphNode[] {
  return node.inputs.flatMap((input) => sourceOf(graph, input)?.node ?? []);
}

/** The types agree, and the link would close no cycle. */
export function fits(graph: Graph, source: Source, target: Target): boolean {
  if (!LiteGraph.isValidConnection(source.type, target.input.type)) return false;
  const upstream = new Set(source.node ? [source.node] : []);
  for (const node of upstream) for (const feeder of feeders(graph, node)) upstream.add(feeder);
  return !upstream.has(target.node);
}

/** Links some fitting source to the target. */
export function feed({ graph, random }: Scope, target: Target): boolean {
  const sources = [...graph.nodes.flatMap(sourcesOf), ...portSources(graph)];
  return (
    random.pick(sources.filter((source) => fits(graph, source, target)))?.connect(target) ?? false
  );
}

/** Links the source to some fitting target. */
export function consume(
  { graph, random }: Scope,
  source: Source,
  among = targetsOf(graph.nodes),
): boolean {
  const target = random.pick(among.filter((candidate) => fits(graph, source, candidate)));
  return target ? source.connect(target) : false;
}

export function wireIn(scope: Scope, node: GraphNode): void {
  for (const target of targetsOf([node])) {
    if (scope.random.chance(target.input.widget ? 0.15 : 0.8)) feed(scope, target);
  }
  for (const source of sourcesOf(node)) if (scope.random.chance(0.7)) consume(scope, source);
}
