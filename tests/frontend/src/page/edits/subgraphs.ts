import { create, type Edit, instances, workingNodes } from "../edit.ts";
import { app, type GraphNode, isSubgraph } from "../frontend.ts";
import { changeSome } from "../widgets.ts";
import { feeders, targetsOf, wireIn } from "../wiring.ts";

export const pack: Edit = ({ graph, random }) => {
  const nested = random.chance(0.5) ? random.pick(instances(graph)) : undefined;
  const first = nested ?? random.pick(workingNodes(graph));
  if (!first) return false;
  const chosen = new Set([first]);
  for (let left = random.integer(0, 5); left > 0; left--) {
    const neighbours = graph.nodes.flatMap((node) => {
      const upstream = feeders(graph, node);
      if (chosen.has(node)) return upstream;
      return upstream.some((feeder) => chosen.has(feeder)) ? [node] : [];
    });
    chosen.add(random.pick(neighbours) ?? first);
  }
  // Drawing normally keeps the bounds up to date.
  for (const node of chosen) node.updateArea();
  graph.convertToSubgraph(chosen);
  return true;
};

export const unpack: Edit = ({ graph, random }) => {
  const instance = random.pick(instances(graph));
  if (!instance) return false;
  graph.unpackSubgraph(instance);
  return true;
};

export const duplicate: Edit = (scope) => {
  const original = scope.random.pick(instances(scope.graph));
  const copy =
    original && (scope.random.chance(0.6) ? create(scope, original.type) : paste(original));
  if (!copy) return false;
  changeSome(scope.random, copy);
  wireIn(scope, copy);
  return true;
};

/** Unlike a second node of the same type, a pasted one gets its own copy of the definition. */
function paste(original: GraphNode): GraphNode | undefined {
  const clipboard = JSON.parse(JSON.stringify(app.canvas._serializeItems([original]))) as object;
  const pasted = app.canvas._deserializeItems(clipboard, { position: [0, 0] });
  return [...(pasted?.nodes.values() ?? [])][0];
}

export const promote: Edit = ({ graph, random }) => {
  const target = random.pick(
    targetsOf(graph.nodes).filter(({ input }) => input.widget && input.link == null),
  );
  if (!target || !isSubgraph(graph)) return false;
  const { node, input } = target;
  const taken = new Set(graph.inputs.map(({ name }) => name));
  let name = input.name;
  for (let suffix = 1; taken.has(name); suffix++) name = `${input.name}_${suffix}`;
  graph.addInput(name, String(input.type)).connect(input, node);
  return true;
};

export const demote: Edit = ({ graph, random }) => {
  if (!isSubgraph(graph)) return false;
  const widgetLinks = targetsOf(graph.nodes).flatMap(({ input }) =>
    input.widget ? (input.link ?? []) : [],
  );
  const port = random.pick(
    graph.inputs.filter(({ linkIds }) => linkIds.some((id) => widgetLinks.includes(id))),
  );
  if (!port) return false;
  // The frontend's menu does the first if the instance's input is linked, else the second.
  if (random.chance(0.25)) port.disconnect();
  else graph.removeInput(port);
  return true;
};
