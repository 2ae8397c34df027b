import { CornerLeftUp, History, Pause, Pencil, Play, Radio, RotateCcw, Square } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../../ui/Button";
import { Ask } from "../../ui/Dialog";
import { useText } from "../../ui/language";
import { Menu } from "../../ui/Menu";
import { Failure } from "../../ui/States";
import { useEntries } from "../api/live";
import type { Trace } from "../api/types";
import { Bar } from "../Bar";
import { useOpen } from "../navigation";
import { useControl } from "./actions";
import { RerunDialog, SignalDialog } from "./dialogs";
import { RunBadge, isUnfinished } from "./status";

const HELD: unknown[] = ["user", "shutdown", "owner_unavailable"];

export function RunBar({
  trace,
  exit,
  onBack,
}: {
  trace: Trace;
  exit?: ReactNode;
  onBack: () => void;
}) {
  const { runId, templateId, parentRunId, rerunOf } = trace;
  const [t, open, control, entries] = [useText(), useOpen(), useControl(runId), useEntries()];
  const [shown, show] = useState<"cancel" | "signal" | "rerun">();
  const [isLive, isHeld, close] = [
    isUnfinished(trace.status),
    HELD.includes(trace.pauseReason),
    () => show(undefined),
  ];
  const items = [
    entries.data?.some(({ id }) => id === templateId) && {
      label: t("Edit the workflow", "编辑工作流"),
      icon: Pencil,
      run: () => open({ templateId, nodeId: trace.error?.nodeId ?? undefined }),
    },
    isLive && { label: t("Send a signal…", "发送信号…"), icon: Radio, run: () => show("signal") },
    !!parentRunId && {
      label: t("Open the parent run", "打开父运行"),
      icon: CornerLeftUp,
      run: () => open({ runId: parentRunId }),
    },
    !!rerunOf && {
      label: t("Open the earlier run", "打开上一次运行"),
      icon: History,
      run: () => open({ runId: rerunOf }),
    },
  ].filter((item) => !!item);
  const badge = (
    <span className="dw-row" role="status">
      <RunBadge run={trace} />
    </span>
  );
  return (
    <>
      <Bar
        title={trace.name || templateId}
        badges={badge}
        exit={exit}
        onBack={parentRunId ? () => open({ runId: parentRunId }) : onBack}
      >
        {isLive ? (
          <>
            <Button
              icon={isHeld ? Play : Pause}
              busy={control.isPending}
              onClick={() => control.mutate({ action: isHeld ? "resume" : "pause" })}
            >
              {isHeld ? t("Resume", "继续") : t("Pause", "暂停")}
            </Button>
            <Button look="danger" icon={Square} onClick={() => show("cancel")}>
              {t("Cancel…", "取消…")}
            </Button>
          </>
        ) : (
          <Button look="primary" icon={RotateCcw} onClick={() => show("rerun")}>
            {t("Run again…", "重新运行…")}
          </Button>
        )}
        {items.length > 0 && <Menu label={t("More", "更多")} items={items} />}
      </Bar>
      <div className="fl-banner">
        <Failure error={shown ? null : control.error} />
      </div>
      {shown === "cancel" && (
        <Ask
          title={t("Cancel this run?", "取消此运行？")}
          choices={[
            {
              label: t("Cancel the run", "取消运行"),
              look: "danger",
              run: () => control.mutateAsync({ action: "cancel" }),
            },
          ]}
          onClose={close}
        >
          <p>
            {t(
              "It ends for good, with its child runs. What it has done stays done.",
              "它及其子运行将彻底结束，已产生的效果不会撤销。",
            )}
          </p>
        </Ask>
      )}
      {shown === "signal" && <SignalDialog runId={runId} onClose={close} />}
      {shown === "rerun" && <RerunDialog trace={trace} onClose={close} />}
    </>
  );
}
