import { create, type Edit, type Scope } from "../edit.ts";
import { stepFrame } from "../frames.ts";
import { type GraphNode, LiteGraph } from "../frontend.ts";
import { change, changeSome, controlsOf } from "../widgets.ts";
import { feed, slotOf, targetsOf, wireIn } from "../wiring.ts";

const COMBO = "COMFY_DYNAMICCOMBO_V3";
const AUTOGROW = "COMFY_AUTOGROW_V3";

function inputsOfType(nodeClass: string, type: string): string[] {
  const input = LiteGraph.registered_node_types[nodeClass]?.nodeData?.input;
  const specs = Object.entries({ ...input?.required, ...input?.optional });
  return specs.filter(([, spec]) => spec[0] === type).map(([name]) => name);
}

/** Few templates have dynamic inputs, so a node that has one is added where there is none. */
function findOrAdd(
  scope: Scope,
  type: string,
  has: (node: GraphNode) => boolean,
): GraphNode | undefined {
  const found = scope.random.pick(scope.graph.nodes.filter(has));
  if (found) return found;
  const nodeClass = scope.random.pick(
    scope.classes.filter((name) => inputsOfType(name, type).length > 0),
  );
  return nodeClass ? create(scope, nodeClass) : undefined;
}

export const dynamicCombo: Edit = (scope) => {
  const { random } = scope;
  const node = findOrAdd(scope, COMBO, ({ type }) => inputsOfType(type, COMBO).length > 0);
  if (!node) return false;
  const names = inputsOfType(node.type, COMBO);
  change(
    random,
    random.pick(controlsOf([node]).filter(({ widget }) => names.includes(widget.name))),
  );
  if (random.chance(0.5)) changeSome(random, node);
  stepFrame();
  if (random.chance(0.5)) wireIn(scope, node);
  return true;
};

function growingTargets(node: GraphNode) {
  const groups = Object.keys(node.comfyDynamic?.autogrow ?? {});
  return targetsOf([node]).filter(({ input }) =>
    groups.some((group) => input.name.startsWith(`${group}.`)),
  );
}

export const autogrow: Edit = (scope) => {
  const { random } = scope;
  const node = findOrAdd(scope, AUTOGROW, (candidate) => growingTargets(candidate).length > 0);
  if (!node) return false;
  for (let left = random.integer(1, 4); left > 0; left--) {
    const free = random.pick(growingTargets(node).filter(({ input }) => input.link == null));
    if (free) feed(scope, free);
    stepFrame();
  }
  // The later links then move up to fill the gap.
  const linked = random.pick(growingTargets(node).filter(({ input }) => input.link != null));
  if (linked && random.chance(0.3)) node.disconnectInput(slotOf(linked));
  return true;
};
