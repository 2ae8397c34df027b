import { keepPreviousData, useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { Ask } from "../../ui/Dialog";
import { Chips } from "../../ui/Field";
import { useText } from "../../ui/language";
import { Failure, Loaded, Notice } from "../../ui/States";
import { useLiveQuery } from "../api/live";
import { api } from "../api/routes";
import { JobRow } from "./JobRow";

const PAGE = 50;
const MAX_JOBS = 1000;
const ENDED = "completed,failed,cancelled";

export function useActiveJobs() {
  return useLiveQuery({
    queryKey: ["jobs", "active"],
    queryFn: () => api.jobs("pending,in_progress", MAX_JOBS),
  });
}

export function QueueTab() {
  const [t, active] = [useText(), useActiveJobs()];
  const [status, setStatus] = useState(ENDED);
  const [limit, setLimit] = useState(PAGE);
  const [clearing, setClearing] = useState<"clear" | "clearHistory">();
  const history = useLiveQuery({
    queryKey: ["jobs", status, limit],
    queryFn: () => api.jobs(status, limit),
    placeholderData: keepPreviousData,
  });
  const free = useMutation({
    mutationFn: () => api.act({ action: "free", unloadModels: true, freeMemory: true }),
  });
  const [clearQueue, clearHistory] = [t("Clear queue", "清空队列"), t("Clear history", "清空历史")];

  return (
    <div className="dw-scroll">
      <div className="dw-stack cf-queue">
        <div className="dw-row dw-wrap">
          <Button onClick={() => setClearing("clear")}>{clearQueue}</Button>
          <Button onClick={() => setClearing("clearHistory")}>{clearHistory}</Button>
          <Button busy={free.isPending} onClick={() => free.mutate()}>
            {t("Free memory", "释放显存")}
          </Button>
        </div>
        <Failure error={free.error} />
        {free.isSuccess && (
          <Notice tone="good">
            {t(
              "ComfyUI unloads its models as soon as no job runs.",
              "ComfyUI 会在空闲时卸载模型。",
            )}
          </Notice>
        )}
        <h2 className="dw-heading">{t("Active", "进行中")}</h2>
        <Loaded query={active}>
          {({ jobs }) =>
            jobs.length ? (
              <ul className="dw-list cf-list" aria-label={t("Active", "进行中")}>
                {jobs.toReversed().map((job) => (
                  <JobRow key={job.id} job={job} />
                ))}
              </ul>
            ) : (
              <p className="dw-hint">{t("Nothing runs or waits.", "没有正在运行或等待的任务。")}</p>
            )
          }
        </Loaded>
        <div className="dw-row dw-wrap">
          <h2 className="dw-heading dw-grow cf-unbroken">{t("History", "历史")}</h2>
          <Chips
            label={t("Status", "状态")}
            options={[
              [ENDED, t("All", "全部")],
              ["completed", t("Completed", "已完成")],
              ["failed", t("Failed", "失败")],
              ["cancelled", t("Cancelled", "已取消")],
            ]}
            value={status}
            onChange={setStatus}
          />
        </div>
        {!active.error && (
          <Loaded query={history}>
            {({ jobs, hasMore }) => (
              <>
                {!jobs.length && <p className="dw-hint">{t("There is none.", "暂无记录。")}</p>}
                <ul
                  className="dw-list cf-list"
                  aria-label={t("History", "历史")}
                  hidden={!jobs.length}
                >
                  {jobs.map((job) => (
                    <JobRow key={job.id} job={job} />
                  ))}
                </ul>
                {hasMore && limit < MAX_JOBS && (
                  <Button onClick={() => setLimit(limit + PAGE)}>
                    {t("Show more", "显示更多")}
                  </Button>
                )}
              </>
            )}
          </Loaded>
        )}
      </div>
      {clearing && (
        <Ask
          title={clearing === "clear" ? clearQueue : clearHistory}
          choices={[
            { label: t("Clear", "清空"), look: "danger", run: () => api.act({ action: clearing }) },
          ]}
          onClose={() => setClearing(undefined)}
        >
          <p>
            {clearing === "clear"
              ? t(
                  "Every waiting job is removed, whoever queued it.",
                  "所有等待中的任务都会被移除，无论由谁提交。",
                )
              : t(
                  "ComfyUI forgets its ended jobs. Assets and files stay.",
                  "ComfyUI 会清除已结束任务的记录。资产和文件不受影响。",
                )}
          </p>
        </Ask>
      )}
    </div>
  );
}
