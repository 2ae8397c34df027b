import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { formatDuration, useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Loaded, Notice } from "../../ui/States";
import { useApi } from "../api/routes";
import type { Trace } from "../api/types";
import { Fold, Section } from "../Section";
import { stepsOf } from "../template/read";
import { Timing } from "./NodeReport";
import { StateBadge, isUnfinished, versionOf } from "./status";
import { Values } from "./Values";

const SHOWN_EVENTS = 200;

export function RunReport({ trace, onSelect }: { trace: Trace; onSelect: (id: string) => void }) {
  const [t, date] = [useText(), useDateFormat()];
  const titles = new Map(stepsOf(trace.template).map(({ id, title }) => [id, title]));
  const took = isUnfinished(trace.status)
    ? []
    : [formatDuration(trace.updatedAt - trace.startedAt)];
  const begun = trace.nodes.toSorted(
    (a, b) => (a.startedAt ?? Number.MAX_VALUE) - (b.startedAt ?? Number.MAX_VALUE),
  );
  return (
    <>
      <Section title={t("Run", "运行")}>
        <p className="dw-hint" title={trace.runId}>
          {[versionOf(t, trace.revision), date(trace.startedAt), ...took].join(" · ")}
        </p>
        {trace.error && (
          <Notice tone="danger">
            <strong>{trace.error.nodeId ?? trace.error.code}</strong> {trace.error.message}
          </Notice>
        )}
        <ul className="dw-list fl-list">
          {begun.map((node) => (
            <li key={node.id}>
              <button type="button" className="fl-item" onClick={() => onSelect(node.id)}>
                <span className="dw-grow dw-clip">{titles.get(node.id) || node.id}</span>{" "}
                <Timing node={node} /> <StateBadge state={node.status} />
              </button>
            </li>
          ))}
        </ul>
      </Section>
      {trace.outputs && (
        <Section title={t("Outputs", "输出")}>
          <Values value={trace.outputs} />
        </Section>
      )}
      <Fold title={t("Latest events", "最近的事件")}>
        <Events trace={trace} />
      </Fold>
    </>
  );
}

function Events({ trace: { runId, seq, startedAt } }: { trace: Trace }) {
  const api = useApi();
  const page = { after: Math.max(0, seq - SHOWN_EVENTS), limit: SHOWN_EVENTS };
  const query = useQuery({
    queryKey: ["events", runId, seq],
    queryFn: () => api.trace(runId, page),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  return (
    <Loaded query={query}>
      {({ events }) => (
        <ul className="dw-mono">
          {events.map((event) => (
            <li key={event.seq} className="dw-row">
              <span className="dw-grow">
                {event.type} {event.nodeId ?? event.edgeId}
              </span>
              <span className="dw-hint">{formatDuration(event.at - startedAt)}</span>
            </li>
          ))}
        </ul>
      )}
    </Loaded>
  );
}
