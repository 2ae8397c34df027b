import { Random } from "../random.ts";
import { seedFrontend } from "./chance.ts";
import type { Edit, Scope } from "./edit.ts";
import { autogrow, dynamicCombo } from "./edits/dynamic.ts";
import { cut, nativeReroute, primitive, reroute, rewire, rewirePort } from "./edits/links.ts";
import { add, bypass, bypassInstance, mute, muteInstance, remove, retitle } from "./edits/nodes.ts";
import { demote, duplicate, pack, promote, unpack } from "./edits/subgraphs.ts";
import { prefix, text } from "./edits/text.ts";
import { promotedValue, seedControl, value } from "./edits/values.ts";
import { settle } from "./frames.ts";
import { app, type Graph } from "./frontend.ts";

const MAX_EDITS = 6;
const MAX_TRIES = 200;

const EDITS: [kind: string, edit: Edit, weight: number][] = [
  ["add", add, 3],
  ["autogrow", autogrow, 1],
  ["bypass", bypass, 3],
  ["bypassSub", bypassInstance, 3],
  ["control", seedControl, 1],
  ["cut", cut, 1],
  ["delete", remove, 1],
  ["demote", demote, 2],
  ["duplicate", duplicate, 3],
  ["dynCombo", dynamicCombo, 1],
  ["mute", mute, 1],
  ["muteSub", muteInstance, 2],
  ["native", nativeReroute, 1],
  ["pack", pack, 4],
  ["port", rewirePort, 3],
  ["prefix", prefix, 1],
  ["primitive", primitive, 2],
  ["promote", promote, 3],
  ["reroute", reroute, 2],
  ["retitle", retitle, 1],
  ["rewire", rewire, 2],
  ["subValue", promotedValue, 3],
  ["text", text, 1],
  ["unpack", unpack, 2],
  ["value", value, 2],
];
const DECK = EDITS.flatMap(([kind, edit, weight]) =>
  Array.from({ length: weight }, () => ({ kind, edit })),
);

/** Edits the open workflow and returns the kinds of edit made, in order. */
export async function editAtRandom(seed: string, classes: string[]): Promise<string[]> {
  const random = new Random(`${seed} edits`);
  const wanted = random.integer(1, MAX_EDITS);
  const made: string[] = [];
  for (let tries = 0; made.length < wanted && tries < MAX_TRIES; tries++) {
    const card = random.pick(DECK);
    const graph = random.pick([...new Set(graphsUnder(app.rootGraph))]);
    if (!card || !graph) continue;
    seedFrontend(`${seed} edit ${tries}`);
    if (!apply(card, { graph, random, classes })) continue;
    made.push(card.kind);
    await settle();
  }
  if (made.length === 0) throw new Error("no edit applies");
  return made;
}

function graphsUnder(graph: Graph): Graph[] {
  return [graph, ...graph.nodes.flatMap(({ subgraph }) => (subgraph ? graphsUnder(subgraph) : []))];
}

// Pasting and automatic promotion act on the graph that the canvas shows.
function apply({ kind, edit }: { kind: string; edit: Edit }, scope: Scope): boolean {
  app.canvas.setGraph(scope.graph);
  try {
    return edit(scope);
  } catch (cause) {
    throw new Error(`${kind}: ${String(cause)}`, { cause });
  } finally {
    app.canvas.setGraph(app.rootGraph);
  }
}
