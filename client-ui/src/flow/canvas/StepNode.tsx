import { Handle, type Node, type NodeProps, Position, useUpdateNodeInternals } from "@xyflow/react";
import { Box } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { Boundary, type Tone } from "../../ui/States";
import { useExtensions } from "../nodes/registry";
import { DEFAULT_PORT, type Step } from "../template/read";

/** What a view adds to a node: its problems, or its state in a run. */
export interface Mark {
  tone?: Tone;
  isFaded?: boolean;
  badge?: ReactNode;
  faultyPorts?: string[];
}

export type CanvasNode = Node<{ step: Step; ports: string[]; hasInput: boolean; mark: Mark }>;

export function StepNode({
  id,
  data: { step, ports, hasInput, mark },
  isConnectable,
}: NodeProps<CanvasNode>) {
  const { icon: Icon = Box, Summary } = useExtensions()(step.uses);
  const [measure, handles] = [useUpdateNodeInternals(), [hasInput, ...ports].join()];
  // React Flow measures all new nodes at once, which is far cheaper than each by itself.
  const measured = useRef(handles);
  useEffect(() => {
    if (measured.current !== handles) measure(id);
    measured.current = handles;
  }, [measure, id, handles]);
  return (
    <div className="fl-node" data-tone={mark.tone} data-faded={mark.isFaded}>
      {hasInput && <Handle type="target" position={Position.Top} isConnectable={isConnectable} />}
      <span className="fl-icon">
        <Icon />
      </span>
      <div className="dw-grow">
        <div className="dw-heading dw-clip">{step.title || step.id}</div>
        <div className="dw-hint dw-clip">
          <Boundary>{Summary ? <Summary step={step} /> : step.uses}</Boundary>
        </div>
      </div>
      {mark.badge}
      {ports.map((port, at) => (
        <Handle
          key={port}
          id={port}
          type="source"
          position={Position.Bottom}
          isConnectable={isConnectable}
          style={{ left: `${((at + 0.5) / ports.length) * 100}%` }}
          data-faulty={mark.faultyPorts?.includes(port)}
        >
          {(ports.length > 1 || port !== DEFAULT_PORT) && <span className="fl-port">{port}</span>}
        </Handle>
      ))}
    </div>
  );
}
