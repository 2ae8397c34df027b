import { useMutation } from "@tanstack/react-query";
import { Square } from "lucide-react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Failure, Loaded, Notice } from "../../ui/States";
import { useStore } from "../../ui/store";
import { queries } from "../../ui/Surface";
import { preview, progress, useLiveQuery } from "../api/live";
import { api } from "../api/routes";
import type { JobState, Progress as Step } from "../api/types";
import { MediaWall } from "../media/MediaWall";

/** A job as it goes on, and then its result. */
export function JobView({ promptId, canCancel }: { promptId: string; canCancel?: boolean }) {
  const t = useText();
  const queryKey = ["job", promptId];
  // One that has ended is not asked about again.
  const hasEnded = /completed|failed/.test(queries.getQueryData<JobState>(queryKey)?.status ?? "");
  const query = useLiveQuery({ queryKey, queryFn: () => api.job(promptId), enabled: !hasEnded });
  const view = (job: JobState) => {
    switch (job.status) {
      case "queued":
      case "running":
        return (
          <Underway
            promptId={promptId}
            isRunning={job.status === "running"}
            canCancel={canCancel}
          />
        );
      case "completed":
        return (
          <MediaWall
            files={job.media.map((media) => ({
              ...media,
              promptId: canCancel ? promptId : undefined,
            }))}
            texts={job.texts.map(({ text }) => text)}
          />
        );
      case "failed":
        return job.interrupted ? (
          <Notice>{t("It was cancelled.", "已取消。")}</Notice>
        ) : (
          <Notice tone="danger">{job.error}</Notice>
        );
      case "unknown":
        return (
          <Notice tone="warning">
            {t(
              "This job is lost: ComfyUI has it in neither its queue nor its history.",
              "任务已丢失：ComfyUI 的队列和历史中都没有它。",
            )}
          </Notice>
        );
    }
  };
  return <Loaded query={query}>{view}</Loaded>;
}

function Underway({
  promptId,
  isRunning,
  canCancel,
}: {
  promptId: string;
  isRunning: boolean;
  canCancel?: boolean;
}) {
  const [t, picture] = [useText(), useStore(preview)];
  const cancel = useMutation({ mutationFn: () => api.act({ action: "cancel", jobId: promptId }) });
  return (
    <div className="dw-stack cf-underway">
      {picture?.promptId === promptId && (
        <img className="cf-sample" src={picture.url} alt={t("Sampler preview", "采样预览")} />
      )}
      <div className="dw-row">
        <JobProgress promptId={promptId} isRunning={isRunning} />
        {canCancel && (
          <Button icon={Square} busy={cancel.isPending} onClick={() => cancel.mutate()}>
            {t("Cancel", "取消")}
          </Button>
        )}
      </div>
      <Failure error={cancel.error} />
    </div>
  );
}

/** `known` stands in until an event brings a step. */
export function JobProgress({
  promptId,
  isRunning,
  known,
}: {
  promptId: string;
  isRunning: boolean;
  known?: Step | null;
}) {
  const [t, heard] = [useText(), useStore(progress)];
  const { value, max } = (heard?.promptId === promptId ? heard : known) ?? {};
  const percent = value != null && max ? Math.round((100 * value) / max) : undefined;
  const state = isRunning ? t("Running", "运行中") : t("Waiting in the queue", "排队中");
  return (
    <div className="cf-progress">
      <span className="dw-hint">
        {percent === undefined ? state : `${value ?? 0}/${max ?? 0} · ${percent}%`}
      </span>
      <div
        className="cf-bar"
        role="progressbar"
        aria-label={state}
        aria-valuenow={percent}
        data-unknown={isRunning && percent === undefined}
      >
        <div style={{ width: `${percent ?? 0}%` }} />
      </div>
    </div>
  );
}
