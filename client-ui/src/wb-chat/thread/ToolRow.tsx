import { Check, CircleSlash, LoaderCircle, X } from "lucide-react";
import { memo } from "react";
import { useText } from "../../ui/language";
import type { ToolPart } from "../state/turn";

export const ToolRow = memo(function ToolRow({
  tool,
  isLive,
}: {
  tool: ToolPart;
  isLive: boolean;
}) {
  const t = useText();
  const status = tool.status === "running" && !isLive ? "unfinished" : tool.status;
  const [Icon, label] = (
    {
      running: [LoaderCircle, t("Running", "运行中")],
      ok: [Check, t("Done", "完成")],
      error: [X, t("Failed", "失败")],
      unfinished: [CircleSlash, t("Unfinished", "未完成")],
    } as const
  )[status];
  return (
    <details className="wb-tool" data-status={status}>
      <summary className="dw-row">
        <Icon role="img" aria-label={label} className={status === "running" ? "dw-spin" : ""} />
        <strong>{tool.name}</strong>
        <span className="dw-mono dw-grow">{tool.summary}</span>
      </summary>
    </details>
  );
});
