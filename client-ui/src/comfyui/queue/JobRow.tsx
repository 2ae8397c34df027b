import { useMutation } from "@tanstack/react-query";
import {
  CircleSlash,
  Clock,
  Images,
  LoaderCircle,
  Repeat,
  Square,
  Trash2,
  TriangleAlert,
} from "lucide-react";
import { useState } from "react";
import { formatDuration, useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Menu, type MenuItem } from "../../ui/Menu";
import { Badge, Failure, type Tone } from "../../ui/States";
import { api, fileUrl } from "../api/routes";
import type { ListedJob } from "../api/types";
import { Lightbox } from "../media/Lightbox";
import { Preview, type Shown } from "../media/Preview";
import { useNavigation } from "../navigation";
import { JobProgress } from "../run/JobView";

export function JobRow({ job }: { job: ListedJob }) {
  const [t, date, { showAssets }] = [useText(), useDateFormat(), useNavigation()];
  const {
    id,
    status,
    workflowName,
    previewOutput,
    executionStartTime: start,
    executionEndTime: end,
  } = job;
  const [files, setFiles] = useState<Shown[]>();
  const act = useMutation({ mutationFn: api.act });
  const open = useMutation({
    mutationFn: () => api.job(id),
    onSuccess: (state) => {
      const all = state.status === "completed" ? state.media : picture ? [picture] : [];
      setFiles(all.map((file) => ({ ...file, promptId: id })));
    },
  });
  const picture = previewOutput && {
    kind: "image" as const,
    filename: previewOutput.filename,
    url: fileUrl("media", previewOutput),
    thumbnail: fileUrl("thumbnail", previewOutput),
  };

  const remove = (action: string): MenuItem => ({
    label: t("Delete", "删除"),
    icon: Trash2,
    run: () => act.mutate({ action, ids: [id] }),
  });
  const ended = [
    {
      label: t("Rerun", "重新运行"),
      icon: Repeat,
      run: () => act.mutate({ action: "rerun", jobId: id }),
    },
    ...(workflowName
      ? [{ label: t("View assets", "查看资产"), icon: Images, run: () => showAssets(workflowName) }]
      : []),
    remove("deleteHistory"),
  ];
  const looks: Record<string, [string, Tone | undefined, typeof Clock, MenuItem[]]> = {
    pending: [t("Waiting", "等待中"), undefined, Clock, [remove("delete")]],
    in_progress: [
      t("Running", "运行中"),
      "info",
      LoaderCircle,
      [
        {
          label: t("Interrupt", "中断"),
          icon: Square,
          run: () => act.mutate({ action: "interrupt", promptId: id }),
        },
      ],
    ],
    completed: [t("Completed", "已完成"), "good", Images, ended],
    failed: [t("Failed", "失败"), "danger", TriangleAlert, ended],
  };
  const [label, tone, Icon, items] = looks[status] ?? [
    t("Cancelled", "已取消"),
    undefined,
    CircleSlash,
    ended,
  ];
  const name = workflowName ?? t("From elsewhere", "来自其他客户端");
  const facts = [
    job.createTime && date(job.createTime),
    start && end && formatDuration(end - start),
  ];

  return (
    <li className="cf-job" aria-label={name}>
      <button
        type="button"
        className="cf-frame"
        aria-label={t("Open the result", "打开结果")}
        disabled={!picture && !(status === "completed" && job.outputsCount)}
        onClick={() => open.mutate()}
      >
        {picture ? (
          <Preview file={picture} />
        ) : (
          <span className="cf-preview">
            <Icon className={status === "in_progress" ? "dw-spin" : undefined} />
          </span>
        )}
      </button>
      <div className="dw-grow">
        <div className="dw-row">
          <span className="dw-heading dw-clip">{name}</span>
          <Badge tone={tone}>{label}</Badge>
        </div>
        {status === "in_progress" ? (
          <JobProgress promptId={id} isRunning known={job.progress} />
        ) : (
          <p className="dw-hint">{facts.filter(Boolean).join(" · ")}</p>
        )}
        {status === "failed" && <p className="dw-problem">{job.executionError}</p>}
        <Failure error={act.error ?? open.error} />
      </div>
      <Menu label={t(`Actions for ${name}`, `${name} 的操作`)} items={items} />
      {files && <Lightbox files={files} start={0} onClose={() => setFiles(undefined)} />}
    </li>
  );
}
