import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import type { RunSummary } from "../api/types";
import { useOpen } from "../navigation";
import { RunBadge, versionOf } from "./status";

export function RunList({ runs }: { runs: RunSummary[] }) {
  const [t, open, date] = [useText(), useOpen(), useDateFormat()];
  return (
    <ul className="dw-list fl-list">
      {runs.map((run) => (
        <li key={run.runId}>
          <button type="button" className="fl-item" onClick={() => open({ runId: run.runId })}>
            <span className="dw-column">
              <span className="dw-clip">{run.name || run.templateId}</span>
              <span className="dw-hint dw-clip">
                {versionOf(t, run.revision)} · {date(run.startedAt)}
              </span>
            </span>
            <RunBadge run={run} />
          </button>
        </li>
      ))}
    </ul>
  );
}
