import {
  Background,
  type Edge,
  type NodeChange,
  Panel,
  ReactFlow,
  ReactFlowProvider,
  useReactFlow,
} from "@xyflow/react";
import { Maximize, ZoomIn, ZoomOut } from "lucide-react";
import { type KeyboardEvent, type ReactNode, useId, useMemo, useState } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import type { Listing } from "../api/types";
import { kindOf, portsOf } from "../nodes/shapes";
import { type Edit, connect, disconnect, removeNode } from "../template/edit";
import { NODE, type Point, isArranged, move, positionsOf } from "../template/layout";
import {
  DEFAULT_PORT,
  type Step,
  type Template,
  type Wire,
  nameOf,
  stepsOf,
  wiresOf,
} from "../template/read";
import { type CanvasNode, type Mark, StepNode } from "./StepNode";
import { FIT, useFraming } from "./useFraming";

/** The type of what is dragged from the palette. */
export const DRAGGED = "application/x-flow-node";

const NODE_TYPES = { step: StepNode };
/** React Flow would listen for these on the whole page, which may be DSH's. */
const NO_KEYS = {
  deleteKeyCode: null,
  selectionKeyCode: null,
  multiSelectionKeyCode: null,
  panActivationKeyCode: null,
  zoomActivationKeyCode: null,
};

interface CanvasProps {
  template: Template;
  catalog: Listing;
  selected?: string;
  markOf: (step: Step) => Mark;
  classOf: (wire: Wire) => string | undefined;
  /** Without it nothing can be changed. */
  edit?: Edit;
  tools?: ReactNode;
  onSelect: (key?: string) => void;
  onDrop?: (entry: string, at: Point) => void;
}

export function Canvas(props: CanvasProps) {
  return (
    <ReactFlowProvider>
      <Drawing {...props} />
    </ReactFlowProvider>
  );
}

function Drawing({
  template,
  catalog,
  selected,
  markOf,
  classOf,
  edit,
  tools,
  onSelect,
  onDrop,
}: CanvasProps) {
  const [t, id, flow] = [useText(), useId(), useReactFlow()];
  const [dragged, setDragged] = useState<{ key: string; to: Point }>();
  const [chosenWire, chooseWire] = useState<string>();
  const [steps, wires, positions] = useMemo(
    () => [stepsOf(template), wiresOf(template), positionsOf(template)],
    [template],
  );

  const nodes = steps.map((step): CanvasNode => ({
    id: step.key,
    type: "step",
    ...NODE,
    measured: NODE,
    position: (dragged?.key === step.key ? dragged.to : positions.get(step.key)) ?? { x: 0, y: 0 },
    selected: step.key === selected,
    ariaLabel: nameOf(step),
    data: {
      step,
      ports: portsOf(catalog, step, wires),
      hasInput:
        kindOf(catalog, step.uses)?.role !== "start" ||
        wires.some(({ target }) => target === step.key),
      mark: markOf(step),
    },
  }));
  const keyOf = ({ index, id }: Wire) => `${index} ${id}`;
  const edges = wires
    .filter(({ source, target }) => positions.has(source) && positions.has(target))
    .map((wire): Edge => ({
      id: keyOf(wire),
      source: wire.source,
      sourceHandle: wire.port,
      target: wire.target,
      selected: keyOf(wire) === chosenWire,
      selectable: !!edit,
      className: classOf(wire),
      ariaLabel: `${wire.source} (${wire.port}) → ${wire.target}`,
    }));

  useFraming(isArranged(template) ? `${steps.length} ${wires.length}` : undefined, selected);

  const onNodesChange = (changes: NodeChange[]) => {
    for (const change of changes) {
      if (change.type === "select" && change.selected) onSelect(change.id);
      if (change.type !== "position" || !change.position) continue;
      const { id: key, position: to, dragging } = change;
      setDragged(dragging ? { key, to } : undefined);
      if (!dragging) edit?.((it) => move(it, key, to));
    }
  };
  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    if (event.key === "Escape") onSelect();
    if (!edit || !["Delete", "Backspace"].includes(event.key)) return;
    const [wire, step] = [
      wires.find((it) => keyOf(it) === chosenWire),
      steps.find(({ key }) => key === selected),
    ];
    if (wire) edit((it) => disconnect(it, wire.index));
    else if (step) edit((it) => removeNode(it, step));
    event.currentTarget.focus();
  };
  const help = t(
    "Enter selects, the arrow keys move, and Delete removes.",
    "回车键选中，方向键移动，Delete 键删除。",
  );

  return (
    <div
      className="fl-canvas"
      tabIndex={-1}
      onKeyDown={onKeyDown}
      onDragOver={(event) => event.dataTransfer.types.includes(DRAGGED) && event.preventDefault()}
      onDrop={({ dataTransfer, clientX, clientY }) => {
        const { x, y } = flow.screenToFlowPosition({ x: clientX, y: clientY });
        onDrop?.(dataTransfer.getData(DRAGGED), { x: x - NODE.width / 2, y: y - NODE.height / 2 });
      }}
    >
      <ReactFlow
        id={id.replaceAll(":", "")}
        aria-label={t("Canvas", "画布")}
        {...NO_KEYS}
        nodes={nodes}
        edges={edges}
        nodeTypes={NODE_TYPES}
        nodesDraggable={!!edit}
        nodesConnectable={!!edit}
        edgesFocusable={!!edit}
        connectionRadius={40}
        minZoom={0.1}
        fitView
        fitViewOptions={FIT}
        ariaLabelConfig={
          edit && {
            "node.a11yDescription.default": help,
            "node.a11yDescription.keyboardDisabled": help,
          }
        }
        onNodesChange={onNodesChange}
        onEdgesChange={(changes) => {
          const chosen = changes.find((it) => it.type === "select" && it.selected);
          chooseWire(chosen?.type === "select" ? chosen.id : undefined);
          if (chosen) onSelect();
        }}
        onPaneClick={() => onSelect()}
        onConnect={({ source, sourceHandle, target }) =>
          edit?.((it) => connect(it, source, sourceHandle ?? DEFAULT_PORT, target))
        }
      >
        <Background gap={20} />
        {tools && (
          <Panel position="top-left" className="fl-tools">
            {tools}
          </Panel>
        )}
        <Panel position="bottom-left" className="fl-tools">
          <IconButton
            icon={ZoomIn}
            label={t("Zoom in", "放大")}
            onClick={() => void flow.zoomIn()}
          />
          <IconButton
            icon={ZoomOut}
            label={t("Zoom out", "缩小")}
            onClick={() => void flow.zoomOut()}
          />
          <IconButton
            icon={Maximize}
            label={t("Fit to view", "适应窗口")}
            onClick={() => void flow.fitView(FIT)}
          />
        </Panel>
      </ReactFlow>
    </div>
  );
}
