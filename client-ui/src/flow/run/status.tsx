import { type Text, useText } from "../../ui/language";
import { Badge, type Tone } from "../../ui/States";
import type { NodeStatus, Reason, RunResult, Status } from "../api/types";

type Look = [english: string, chinese: string, tone?: Tone];

export const LOOKS: Record<Status | NodeStatus | Reason, Look> = {
  running: ["Running", "运行中", "info"],
  paused: ["Paused", "已暂停", "warning"],
  completed: ["Completed", "已完成", "good"],
  failed: ["Failed", "失败", "danger"],
  cancelled: ["Cancelled", "已取消"],
  pending: ["Pending", "未开始"],
  ready: ["Ready", "就绪"],
  waiting: ["Waiting", "等待中", "warning"],
  succeeded: ["Done", "完成", "good"],
  skipped: ["Skipped", "已跳过"],
  needs_attention: ["Needs attention", "需要处理", "danger"],
  user: ["Paused", "已暂停", "warning"],
  shutdown: ["Paused by a shutdown", "因关闭而暂停", "warning"],
  owner_unavailable: ["Waiting for its conversation", "等待所属会话", "warning"],
  approval: ["Waiting for approval", "等待审批", "warning"],
  wait: ["Waiting", "等待中", "warning"],
};

export function StateBadge({ state }: { state: keyof typeof LOOKS }) {
  const [t, [english, chinese, tone]] = [useText(), LOOKS[state]];
  return <Badge tone={tone}>{t(english, chinese)}</Badge>;
}

export function RunBadge({ run }: { run: Pick<RunResult, "status" | "pauseReason"> }) {
  return <StateBadge state={run.pauseReason ?? run.status} />;
}

export function isUnfinished(status?: Status): boolean {
  return status === "running" || status === "paused";
}

export function versionOf(t: Text, revision?: number | null): string {
  return revision ? t(`Revision ${revision}`, `版本 ${revision}`) : t("Test run", "测试运行");
}
