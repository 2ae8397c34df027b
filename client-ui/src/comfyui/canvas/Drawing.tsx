import { useText } from "../../ui/language";
import type { Drawing as Drawn, DrawnNode } from "../api/types";
import { flowStyle } from "./flows";

const MARGIN = 30;
const MIN_WIDTH = 140;
const MIN_HEIGHT = 44;

function box([x, y, width, height]: DrawnNode["bounds"]) {
  return { x, y, width: Math.max(width, MIN_WIDTH), height: Math.max(height, MIN_HEIGHT) };
}

/** With `only`, the other flows are faint. */
export default function Drawing({
  drawing: { nodes, links, groups },
  only,
}: {
  drawing: Drawn;
  only?: number;
}) {
  const t = useText();
  const boxes = [...nodes, ...groups].map(({ bounds }) => box(bounds));
  if (!boxes.length) return null;
  const left = Math.min(...boxes.map(({ x }) => x)) - MARGIN;
  const top = Math.min(...boxes.map(({ y }) => y)) - MARGIN;
  const width = Math.max(...boxes.map(({ x, width }) => x + width)) + MARGIN - left;
  const height = Math.max(...boxes.map(({ y, height }) => y + height)) + MARGIN - top;
  const look = (flow: number | null) => ({
    style: flowStyle(flow),
    opacity: flow && (only ?? flow) === flow ? 1 : 0.4,
  });

  const line = ([from, to]: Drawn["links"][number], at: number) => {
    const [source, target] = [nodes[from], nodes[to]];
    if (!source || !target) return null;
    const [a, b] = [box(source.bounds), box(target.bounds)];
    const [x1, y1, x2, y2] = [a.x + a.width, a.y + a.height / 2, b.x, b.y + b.height / 2];
    const bend = Math.max(40, Math.abs(x2 - x1) / 2);
    return (
      <path
        key={at}
        d={`M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}`}
        {...look(source.flow ?? target.flow)}
      />
    );
  };
  // A nested svg clips a long title to its box.
  const titled = (title: string, bounds: DrawnNode["bounds"]) => (
    <>
      <rect {...box(bounds)} rx={10} />
      <svg {...box(bounds)}>
        <text x={12} y={29}>
          {title}
        </text>
      </svg>
      <title>{title}</title>
    </>
  );
  return (
    <svg
      className="cf-drawing"
      viewBox={`${left} ${top} ${width} ${height}`}
      role="img"
      aria-label={t("The canvas, with each flow in its own colour", "画布示意图，每个流程一种颜色")}
    >
      {groups.map(({ title, bounds }, at) => (
        <g key={at} className="cf-drawn-group">
          {titled(title, bounds)}
        </g>
      ))}
      {links.map(line)}
      {nodes.map(({ title, bounds, flow, active }, at) => (
        <g key={at} className="cf-drawn-node" data-active={active} {...look(flow)}>
          {titled(title, bounds)}
        </g>
      ))}
    </svg>
  );
}
