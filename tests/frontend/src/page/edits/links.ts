import { create, type Edit } from "../edit.ts";
import { isSubgraph, LiteGraph } from "../frontend.ts";
import { change, controlsOf } from "../widgets.ts";
import {
  consume,
  feed,
  linkedTargets,
  portSources,
  slotOf,
  sourceOf,
  sourcesOf,
  targetsOf,
} from "../wiring.ts";

export const cut: Edit = ({ graph, random }) => {
  const target = random.pick(linkedTargets(graph));
  return target?.node.disconnectInput(slotOf(target), random.chance(0.5)) ?? false;
};

export const rewire: Edit = (scope) => {
  const { graph, random } = scope;
  const target = random.pick(random.chance(0.7) ? linkedTargets(graph) : targetsOf(graph.nodes));
  return target ? feed(scope, target) : false;
};

/** Changes what a subgraph's own inputs and outputs are wired to inside it. */
export const rewirePort: Edit = (scope) => {
  const { graph, random } = scope;
  if (!isSubgraph(graph)) return false;
  if (random.chance(0.5)) {
    const source = random.pick(portSources(graph));
    return source ? consume(scope, source) : false;
  }
  const port = random.pick(graph.outputs);
  if (!port) return false;
  if (port.linkIds.length > 0 && random.chance(0.2)) {
    port.disconnect();
    return true;
  }
  const outputs = graph.nodes.flatMap((node) => node.outputs.map((output) => ({ node, output })));
  const chosen = random.pick(
    outputs.filter(({ output }) => LiteGraph.isValidConnection(output.type, port.type)),
  );
  return chosen !== undefined && port.connect(chosen.output, chosen.node) != null;
};

export const reroute: Edit = (scope) => {
  const target = scope.random.pick(linkedTargets(scope.graph));
  let source = target && sourceOf(scope.graph, target.input);
  if (!target || !source) return false;
  for (let left = scope.random.integer(1, 3); left > 0; left--) {
    const node = create(scope, "Reroute");
    for (const entry of targetsOf([node])) source?.connect(entry);
    source = sourcesOf(node)[0];
  }
  source?.connect(target);
  if (source && scope.random.chance(0.3)) consume(scope, source);
  return true;
};

export const nativeReroute: Edit = ({ graph, random }) => {
  const link = random.pick([...graph.links.values()]);
  if (!link) return false;
  for (let left = random.integer(1, 2); left > 0; left--) {
    graph.createReroute([random.integer(0, 2000), random.integer(0, 1000)], link);
  }
  return true;
};

export const primitive: Edit = (scope) => {
  const { graph, random } = scope;
  const targets = targetsOf(graph.nodes).filter(({ input }) => input.widget);
  const target = random.pick(targets);
  if (!target) return false;
  const node = create(scope, "PrimitiveNode");
  if (!sourcesOf(node)[0]?.connect(target)) {
    graph.remove(node);
    return false;
  }
  if (random.chance(0.4)) for (const source of sourcesOf(node)) consume(scope, source, targets);
  if (random.chance(0.8)) change(random, controlsOf([node])[0]);
  return true;
};
