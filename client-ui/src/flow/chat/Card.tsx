import { Workflow } from "lucide-react";
import type { CardProps } from "../../contract";
import { Button } from "../../ui/Button";
import { CardHead, argument } from "../../ui/Card";
import { fieldsOf, toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { Notice } from "../../ui/States";
import { useLiveQuery } from "../api/live";
import { useApi } from "../api/routes";
import type { RunResult } from "../api/types";
import { Root } from "../Root";
import { LOOKS, RunBadge, StateBadge, isUnfinished } from "../run/status";
import { Values } from "../run/Values";
import { openStudio } from "./Overlay";

function runIn(structured: unknown): RunResult | undefined {
  const { runId, status } = fieldsOf(structured);
  return typeof runId === "string" && toText(status) in LOOKS
    ? (structured as RunResult)
    : undefined;
}

export function highlight(structured: unknown): string | undefined {
  return runIn(structured)?.runId;
}

/** One call that starts or steers a run, in a conversation. */
export function Card({ language, conversation, argumentsText, result }: CardProps) {
  return (
    <Root language={language} conversation={conversation} className="dw-chat fl-chat">
      <Call argumentsText={argumentsText} result={result} />
    </Root>
  );
}

function Call({ argumentsText, result }: CardProps) {
  const [t, api, told] = [useText(), useApi(), runIn(result?.structured)];
  const runId = told?.runId ?? argument(argumentsText, "runId");
  const live = useLiveQuery({
    queryKey: ["run", runId, api.sid],
    queryFn: () => api.trace(runId ?? ""),
    enabled: isUnfinished(told?.status),
  });
  const run = told && (live.data ?? told);
  const place = runId
    ? { templateId: run?.templateId, runId, nodeId: run?.error?.nodeId ?? undefined }
    : {};
  return (
    <>
      <CardHead
        icon={Workflow}
        title={run?.templateId ?? argument(argumentsText, "id") ?? t("Workflow", "工作流")}
      >
        {run ? <RunBadge run={run} /> : !result && <StateBadge state="running" />}
        <span className="dw-grow" />
        <Button onClick={() => openStudio(api.sid, place)}>
          {runId ? t("Open the run", "查看运行") : t("Open the studio", "打开工作室")}
        </Button>
      </CardHead>
      {result && !run && <Notice tone={result.failed ? "danger" : "info"}>{result.text}</Notice>}
      {run?.error && <Notice tone="danger">{run.error.message}</Notice>}
      {run?.outputs && Object.keys(run.outputs).length > 0 && <Values value={run.outputs} />}
    </>
  );
}
