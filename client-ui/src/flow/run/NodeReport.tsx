import { useQuery } from "@tanstack/react-query";
import { RotateCcw, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { formatDuration } from "../../ui/format";
import { useText } from "../../ui/language";
import { Loaded, Notice } from "../../ui/States";
import { useApi } from "../api/routes";
import type { NodeView, Trace } from "../api/types";
import { Section } from "../Section";
import { RerunDialog } from "./dialogs";
import { RunList } from "./RunList";
import { StateBadge, isUnfinished } from "./status";
import { Values } from "./Values";

export function Timing({ node: { startedAt, endedAt, attempt, isReused } }: { node: NodeView }) {
  const t = useText();
  const took = startedAt && endedAt ? endedAt - startedAt : undefined;
  const parts = [
    attempt > 1 && t(`attempt ${attempt}`, `第 ${attempt} 次`),
    isReused
      ? t("reused", "已复用")
      : took !== undefined && (took < 1000 ? `${took} ms` : formatDuration(took)),
  ];
  return <span className="dw-hint">{parts.filter(Boolean).join(" · ")}</span>;
}

export function NodeReport({
  trace,
  node,
  onClose,
}: {
  trace: Trace;
  node: NodeView;
  onClose: () => void;
}) {
  const [t, api] = [useText(), useApi()];
  const [isRerunning, setRerunning] = useState(false);
  const query = useQuery({
    queryKey: ["run", trace.runId, api.sid, node.id],
    queryFn: () => api.trace(trace.runId, { nodeId: node.id }),
  });
  const isOver = !isUnfinished(trace.status);
  const values = (title: string, value: unknown) =>
    value != null && (
      <Section title={title}>
        <Values value={value} />
      </Section>
    );
  return (
    <>
      <div className="fl-side-head">
        <h3 className="dw-heading dw-grow dw-clip">{node.id}</h3>
        <Timing node={node} />
        <StateBadge state={node.status} />
        <IconButton icon={X} label={t("Back to the run", "返回运行")} onClick={onClose} />
      </div>
      {(node.error ?? isOver) && (
        <div className="fl-section">
          {node.error && (
            <Notice tone="danger">
              <strong>{node.error.code}</strong> {node.error.message}
            </Notice>
          )}
          {isOver && (
            <Button icon={RotateCcw} onClick={() => setRerunning(true)}>
              {t("Run again from here…", "从此处重新运行…")}
            </Button>
          )}
        </div>
      )}
      <Loaded query={query}>
        {({ node: details }) => (
          <>
            {!!details?.children.length && (
              <Section title={t("Child runs", "子运行")}>
                <RunList runs={details.children} />
              </Section>
            )}
            {values(t("Inputs", "输入"), details?.inputs)}
            {values(t("Output", "输出"), details?.output)}
          </>
        )}
      </Loaded>
      {isRerunning && (
        <RerunDialog trace={trace} from={node.id} onClose={() => setRerunning(false)} />
      )}
    </>
  );
}
