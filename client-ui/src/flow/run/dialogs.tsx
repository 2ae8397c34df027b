import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Input, Select } from "../../ui/Field";
import { useText } from "../../ui/language";
import { usePublished } from "../api/live";
import type { Trace } from "../api/types";
import { JSON_TEXT, LOOSE } from "../forms/codecs";
import { CodedInput } from "../forms/CodedInput";
import { nameOf, stepsOf } from "../template/read";
import { useControl, useRerun } from "./actions";
import { versionOf } from "./status";

export function RerunDialog({
  trace,
  from = "",
  onClose,
}: {
  trace: Trace;
  from?: string;
  onClose: () => void;
}) {
  const [t, rerun, published] = [useText(), useRerun(trace.runId), usePublished(trace.templateId)];
  const [[node, setNode], [revision, setRevision]] = [useState(from), useState("")];
  const run = () =>
    rerun.mutateAsync({ fromNode: node || undefined, revision: Number(revision) || undefined });
  const others = published
    .toReversed()
    .filter((it) => it.revision !== trace.revision)
    .map((it) => [String(it.revision), versionOf(t, it.revision)] as const);
  const nodes = stepsOf(trace.template).map((step) => [step.id, nameOf(step)] as const);
  const usual =
    trace.status === "failed"
      ? t("The failed nodes", "失败的节点")
      : t("Whatever is changed or unfinished", "有变化或未完成的节点");
  return (
    <Ask
      title={t("Run again", "重新运行")}
      choices={[{ label: t("Run", "运行"), look: "primary", run }]}
      onClose={onClose}
    >
      <p>
        {t(
          "Unchanged nodes before that point keep their outputs. Approvals are asked again.",
          "在此之前且未改动的节点沿用原有输出，审批会重新询问。",
        )}
      </p>
      <Field label={t("From", "起点")}>
        {(control) => (
          <Select {...control} options={[["", usual], ...nodes]} value={node} onChange={setNode} />
        )}
      </Field>
      <Field label={t("Version", "版本")}>
        {(control) => (
          <Select
            {...control}
            options={[
              ["", `${versionOf(t, trace.revision)} ${t("(the same)", "（不变）")}`],
              ...others,
            ]}
            value={revision}
            onChange={setRevision}
          />
        )}
      </Field>
    </Ask>
  );
}

export function SignalDialog({
  runId,
  name = "",
  onClose,
}: {
  runId: string;
  name?: string;
  onClose: () => void;
}) {
  const [t, control] = [useText(), useControl(runId)];
  const [[signal, setSignal], [payload, setPayload]] = [useState(name), useState<unknown>()];
  const run = () => control.mutateAsync({ action: "signal", signal, payload });
  return (
    <Ask
      title={t("Send a signal", "发送信号")}
      choices={[{ label: t("Send", "发送"), look: "primary", run }]}
      onClose={onClose}
    >
      <Field label={t("Signal", "信号")}>
        {(field) => <Input {...field} required value={signal} onChange={setSignal} />}
      </Field>
      <Field label={t("Payload", "内容")} hint={t("Text or JSON.", "文本或 JSON。")}>
        {(field) => (
          <CodedInput {...field} isLong codec={LOOSE} value={payload} onChange={setPayload} />
        )}
      </Field>
    </Ask>
  );
}

export function OutputDialog({
  runId,
  label,
  onClose,
}: {
  runId: string;
  label: string;
  onClose: () => void;
}) {
  const [t, control] = [useText(), useControl(runId)];
  const [output, setOutput] = useState<unknown>({ result: null });
  const run = () =>
    control.mutateAsync({
      action: "resume",
      unknownNodeResolutions: { [label]: { output: output ?? null } },
    });
  return (
    <Ask
      title={t("Give its output", "填写其输出")}
      choices={[{ label: t("Continue", "继续"), look: "primary", run }]}
      onClose={onClose}
    >
      <Field
        label={t("Output", "输出")}
        hint={t(
          "The run goes on as if the call had answered this.",
          "运行将按此输出继续，如同调用已返回。",
        )}
      >
        {(field) => (
          <CodedInput {...field} isLong codec={JSON_TEXT} value={output} onChange={setOutput} />
        )}
      </Field>
    </Ask>
  );
}
