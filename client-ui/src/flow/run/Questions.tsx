// What a run waits for a person to do.

import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { outdate } from "../../ui/live";
import { Badge, Failure } from "../../ui/States";
import { useApi } from "../api/routes";
import type { Approval, Trace } from "../api/types";
import { Section } from "../Section";
import { stepsOf, textAt } from "../template/read";
import { useControl } from "./actions";
import { OutputDialog, SignalDialog } from "./dialogs";
import { Values } from "./Values";

export function Questions({
  trace: { runId, approvals, needsAttention = [], nodes, template },
}: {
  trace: Trace;
}) {
  const t = useText();
  // A new question goes to the end, so that no other one comes to lie under the pointer.
  const [seen, setSeen] = useState<string[]>([]);
  const unseen = approvals.map(({ token }) => token).filter((token) => !seen.includes(token));
  if (unseen.length) setSeen([...seen, ...unseen]);
  const inOrder = approvals.toSorted((a, b) => seen.indexOf(a.token) - seen.indexOf(b.token));
  const listening = new Set(
    nodes
      .filter(({ status, waits }) => status === "waiting" && waits === "signal")
      .map(({ id }) => id),
  );
  const signals = new Set(
    stepsOf(template)
      .filter(({ id }) => listening.has(id))
      .map(({ config }) => textAt(config, "signal")),
  );
  if (!approvals.length && !needsAttention.length && !signals.size) return null;
  return (
    <Section title={t("Waiting for you", "等待你处理")}>
      {needsAttention.map((label) => (
        <Doubt key={label} runId={runId} label={label} />
      ))}
      {inOrder.map((approval) => (
        <Decision key={approval.token} runId={runId} approval={approval} />
      ))}
      {[...signals].map((name) => (
        <Signal key={name} runId={runId} name={name} />
      ))}
    </Section>
  );
}

function Decision({
  runId,
  approval: { token, reason, action, inputs },
}: {
  runId: string;
  approval: Approval;
}) {
  const [t, api] = [useText(), useApi()];
  const decide = useMutation({
    mutationFn: (approved: boolean) => api.decide(runId, token, approved),
    onSuccess: () => outdate(["run"]),
  });
  const choice = (approved: boolean) => ({
    busy: !decide.isError && decide.variables === approved,
    disabled: !decide.isError && decide.variables === !approved,
    onClick: () => decide.mutate(approved),
  });
  return (
    <article className="fl-question" aria-label={reason}>
      <div className="dw-row dw-wrap">
        <strong className="fl-asked">{reason}</strong>
        <Badge>{action}</Badge>
      </div>
      <Values value={inputs} />
      <Failure error={decide.error} />
      <div className="dw-row">
        <Button look="primary" {...choice(true)}>
          {t("Approve", "批准")}
        </Button>
        <Button {...choice(false)}>{t("Reject", "拒绝")}</Button>
      </div>
    </article>
  );
}

function Doubt({ runId, label }: { runId: string; label: string }) {
  const [t, control] = [useText(), useControl(runId)];
  const [isGiving, setGiving] = useState(false);
  const choice = (resolution: "retry" | "fail") => ({
    disabled: control.isPending,
    onClick: () =>
      control.mutate({ action: "resume", unknownNodeResolutions: { [label]: resolution } }),
  });
  return (
    <article className="fl-question" aria-label={label}>
      <strong>{label}</strong>
      <p>
        {t(
          "Its call was cut off, and may have had its effect. Check before you choose.",
          "它的调用被中断，可能已经生效。请先核实再选择。",
        )}
      </p>
      <Failure error={control.error} />
      <div className="dw-row dw-wrap dw-tight">
        <Button {...choice("retry")}>{t("Call again", "再次调用")}</Button>
        <Button onClick={() => setGiving(true)}>{t("Give output…", "填写输出…")}</Button>
        <Button look="danger" {...choice("fail")}>
          {t("Fail", "判为失败")}
        </Button>
      </div>
      {isGiving && <OutputDialog runId={runId} label={label} onClose={() => setGiving(false)} />}
    </article>
  );
}

function Signal({ runId, name }: { runId: string; name: string }) {
  const [t, [isSending, setSending]] = [useText(), useState(false)];
  return (
    <article className="fl-question" aria-label={name}>
      <div className="dw-row">
        <strong className="dw-grow">{name}</strong>
        <Button onClick={() => setSending(true)}>{t("Send the signal…", "发送信号…")}</Button>
      </div>
      {isSending && <SignalDialog runId={runId} name={name} onClose={() => setSending(false)} />}
    </article>
  );
}
