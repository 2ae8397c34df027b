// Positions are written only once the user has moved something. Until then they follow the graph.

import { Graph, layout } from "@dagrejs/dagre";
import { POSITIONS, put } from "./edit";
import { type Template, objectAt, stepsOf, wiresOf } from "./read";

export interface Point {
  x: number;
  y: number;
}

export const NODE = { width: 216, height: 52 };
const GAP = { x: 40, y: 52 };

let last: { shape: string; points: Map<string, Point> } | undefined;

/** Most edits leave the graph's shape alone, and laying out is slow. */
function arranged(template: Template): Map<string, Point> {
  const [keys, wires] = [stepsOf(template).map(({ key }) => key), wiresOf(template)];
  const shape = JSON.stringify([keys, wires]);
  if (last?.shape === shape) return last.points;
  const graph = new Graph().setGraph({ nodesep: GAP.x, ranksep: GAP.y, edgesep: NODE.width });
  const names = new Map(keys.map((key, index) => [key, `n${index}`]));
  const boxes = new Map(keys.map((key) => [key, { ...NODE, x: 0, y: 0 }]));
  boxes.forEach((box, key) => graph.setNode(names.get(key) ?? "", box));
  // Dagre puts the later of two edges on the left.
  for (const wire of wires.toReversed()) {
    const [source, target] = [names.get(wire.source), names.get(wire.target)];
    if (source && target) graph.setEdge(source, target, {});
  }
  layout(graph as Parameters<typeof layout>[0]);
  last = { shape, points: new Map([...boxes].map(([key, { x, y }]) => [key, { x, y }])) };
  return last.points;
}

function stored(template: Template): Map<string, Point> {
  const points = new Map<string, Point>();
  for (const { key } of stepsOf(template)) {
    const { x, y } = objectAt(template, ...POSITIONS, key);
    if (typeof x === "number" && typeof y === "number") points.set(key, { x, y });
  }
  return points;
}

export function isArranged(template: Template): boolean {
  return stored(template).size === 0;
}

/** Among placed nodes, one without a place goes to the first free spot below its predecessor. */
export function positionsOf(template: Template): Map<string, Point> {
  const [points, wires] = [stored(template), wiresOf(template)];
  if (!points.size) return arranged(template);
  for (const { key } of stepsOf(template).filter(({ key }) => !points.has(key))) {
    const taken = [...points.values()];
    const above = points.get(wires.find(({ target }) => target === key)?.source ?? "") ?? taken[0];
    const spot = { x: above?.x ?? 0, y: (above?.y ?? 0) + NODE.height + GAP.y };
    const covers = ({ x, y }: Point) =>
      Math.abs(x - spot.x) < NODE.width && Math.abs(y - spot.y) < NODE.height;
    while (taken.some(covers)) spot.x += NODE.width + GAP.x;
    points.set(key, spot);
  }
  return points;
}

/** Pins the other nodes where they are. */
export function move(template: Template, key: string, to: Point): Template {
  const points = [...new Map(positionsOf(template)).set(key, to)];
  const pinned = points.map(
    ([key, { x, y }]) =>
      [
        key,
        { ...objectAt(template, ...POSITIONS, key), x: Math.round(x), y: Math.round(y) },
      ] as const,
  );
  return put(template, POSITIONS, {
    ...objectAt(template, ...POSITIONS),
    ...Object.fromEntries(pinned),
  });
}

export function arrange(template: Template): Template {
  return put(template, POSITIONS, undefined);
}
