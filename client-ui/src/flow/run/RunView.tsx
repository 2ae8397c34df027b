import { Check, CircleAlert, Clock, LoaderCircle, type LucideIcon, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { useText } from "../../ui/language";
import { Boundary, Loaded } from "../../ui/States";
import { useCatalog } from "../api/live";
import type { NodeStatus, Trace } from "../api/types";
import { Bar } from "../Bar";
import { Canvas } from "../canvas/Canvas";
import type { Mark } from "../canvas/StepNode";
import type { Step } from "../template/read";
import { NodeReport } from "./NodeReport";
import { Questions } from "./Questions";
import { RunBar } from "./RunBar";
import { RunReport } from "./RunReport";
import { LOOKS } from "./status";
import { useTrace } from "./useTrace";

const ICONS: Partial<Record<NodeStatus, LucideIcon>> = {
  running: LoaderCircle,
  waiting: Clock,
  succeeded: Check,
  failed: X,
  needs_attention: CircleAlert,
};
const WIRES = { taken: "fl-wire-taken", skipped: "fl-wire-skipped", unknown: undefined };

interface RunViewProps {
  runId: string;
  nodeId?: string;
  exit?: ReactNode;
  onBack: () => void;
}

export function RunView({ runId, nodeId, exit, onBack }: RunViewProps) {
  const [t, query] = [useText(), useTrace(runId)];
  return (
    <>
      {query.data ? (
        <RunBar trace={query.data} exit={exit} onBack={onBack} />
      ) : (
        <Bar title={t("Run", "运行")} exit={exit} onBack={onBack} />
      )}
      <Loaded query={query}>{(trace) => <Traced trace={trace} nodeId={nodeId} />}</Loaded>
    </>
  );
}

function Traced({ trace, nodeId }: { trace: Trace; nodeId?: string }) {
  const [t, catalog] = [useText(), useCatalog()];
  const [selected, select] = useState(nodeId);
  const [nodes, edges] = [
    new Map(trace.nodes.map((it) => [it.id, it])),
    new Map(trace.edges.map((it) => [it.id, it.state])),
  ];
  const node = nodes.get(selected ?? "");
  const markOf = ({ id }: Step): Mark => {
    const status = nodes.get(id)?.status ?? "pending";
    const [[english, chinese, tone], Icon] = [LOOKS[status], ICONS[status]];
    const badge = Icon && (
      <Icon
        role="img"
        aria-label={t(english, chinese)}
        className={status === "running" ? "fl-state dw-spin" : "fl-state"}
      />
    );
    return { tone, badge, isFaded: status === "skipped" || status === "cancelled" };
  };
  return (
    <div className="fl-body">
      <Loaded query={catalog}>
        {(listing) => (
          <Canvas
            template={trace.template}
            catalog={listing}
            selected={selected}
            markOf={markOf}
            classOf={({ id }) => WIRES[edges.get(id) ?? "unknown"]}
            onSelect={select}
          />
        )}
      </Loaded>
      <aside className="fl-side" aria-label={t("Trace", "运行追踪")} tabIndex={0}>
        <Boundary>
          <Questions trace={trace} />
          {node ? (
            <NodeReport key={node.id} trace={trace} node={node} onClose={() => select(undefined)} />
          ) : (
            <RunReport trace={trace} onSelect={select} />
          )}
        </Boundary>
      </aside>
    </div>
  );
}
