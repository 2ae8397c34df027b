// The floating panel's place and size.

import { fieldsOf } from "../ui/json";
import { storedIn } from "../ui/store";

export interface Geometry {
  x: number;
  y: number;
  width: number;
  height: number;
}

const MARGIN = 8;
const TITLE_BAR = 40;

function read(text: string | null): Geometry | undefined {
  try {
    const { x, y, width, height } = fieldsOf(JSON.parse(text ?? ""));
    return [x, y, width, height].every(Number.isFinite)
      ? ({ x, y, width, height } as Geometry)
      : undefined;
  } catch {
    return undefined;
  }
}

export const storedGeometry = storedIn("dsh-comfyui-panel-geom", read, (geometry) =>
  JSON.stringify(geometry),
);

function clamp(value: number, low: number, high: number): number {
  return Math.max(low, Math.min(value, high));
}

/** Within its limits, and with its title bar inside the window. */
export function fitted(
  wanted: Geometry = { x: Infinity, y: 56, width: 400, height: innerHeight - 72 },
): Geometry {
  const width = clamp(wanted.width, 300, Math.min(720, innerWidth - 2 * MARGIN));
  return {
    x: clamp(wanted.x, MARGIN, innerWidth - width - MARGIN),
    y: clamp(wanted.y, MARGIN, innerHeight - TITLE_BAR - MARGIN),
    width,
    height: clamp(wanted.height, 200, innerHeight - 2 * MARGIN),
  };
}
