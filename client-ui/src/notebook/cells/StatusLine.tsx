import { Check, CircleSlash, X } from "lucide-react";
import { formatDuration } from "../../ui/format";
import { useText } from "../../ui/language";
import type { Cell } from "../api/types";
import { useCommands } from "../commands/context";
import { CommandButton } from "../commands/controls";
import { useSession } from "../state/context";

/** How a cell's last run ended. */
export function StatusLine({ cell: { id, status, durationMs, stale, outputs } }: { cell: Cell }) {
  const [t, session, { run }] = [useText(), useSession(), useCommands()];
  const isOutdated = stale && outputs.length > 0;
  const hasEnded = status === "ok" || status === "error" || status === "cancelled";
  if (!hasEnded && !isOutdated) return null;
  const notes = [
    status === "error" && t("Failed", "出错"),
    status === "cancelled" && t("Cancelled", "已取消"),
    durationMs != null && (durationMs < 1000 ? `${durationMs} ms` : formatDuration(durationMs)),
    isOutdated && t("Output is from an earlier version", "输出来自较早的版本"),
  ];
  const fix = () => {
    session.show({ selected: id, anchor: undefined });
    run("fix");
  };
  return (
    <div className="nb-status">
      {hasEnded && { ok: <Check />, error: <X />, cancelled: <CircleSlash /> }[status]}
      <span>{notes.filter(Boolean).join(" · ")}</span>
      {status === "error" && <CommandButton id="fix" look="quiet" hasText onClick={fix} />}
    </div>
  );
}
