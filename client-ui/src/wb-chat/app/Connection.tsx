import type { UseQueryResult } from "@tanstack/react-query";
import { ChevronDown, RefreshCw } from "lucide-react";
import { Button, IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Badge, Failure, Notes } from "../../ui/States";
import type { AppStatus } from "../api/types";
import { readAgain } from "./useApp";

interface ConnectionProps {
  status: UseQueryResult<AppStatus>;
  isBusy: boolean;
  hasTurns: boolean;
  /** The conversation that the panel's turns went to. */
  sentTo?: string | null;
  onModels: () => void;
}

export function Connection({
  status: { data, error },
  isBusy,
  hasTurns,
  sentTo,
  onModels,
}: ConnectionProps) {
  const t = useText();
  if (error || !data) {
    return (
      <>
        <div className="dw-row">
          <Badge tone={error ? "danger" : undefined}>
            {error ? t("Not connected", "未连接") : t("Connecting…", "连接中…")}
          </Badge>
        </div>
        {hasTurns && <Failure error={error} />}
      </>
    );
  }
  const hasMoved = !!sentTo && data.conversation !== sentTo;
  const warnings = [
    data.hidden &&
      t(
        "The app's window is minimised or covered, so it draws no replies. Show it.",
        "应用窗口已最小化或被遮挡，不会绘制回复。请显示该窗口。",
      ),
    !data.hasEditor && t("The app shows no message box.", "应用里没有显示输入框。"),
    data.hasDraft &&
      !isBusy &&
      t(
        "The app's message box holds a draft. Send or clear it there first.",
        "应用的输入框里有草稿，请先在应用里发送或清空。",
      ),
    hasMoved &&
      t(
        "The app now shows another conversation, and the next message goes there.",
        "应用已切换到另一个对话，下一条消息会发到那里。",
      ),
  ];
  const model = data.model ?? t("Unknown", "未知");
  return (
    <>
      <div className="dw-row">
        <Badge tone="good">{t("Connected", "已连接")}</Badge>
        <Button
          className="wb-opener"
          aria-label={t(`Model: ${model}`, `模型：${model}`)}
          aria-haspopup="dialog"
          disabled={isBusy}
          onClick={onModels}
        >
          <span className="dw-clip">{model}</span>
          <ChevronDown />
        </Button>
        <IconButton
          icon={RefreshCw}
          label={t("Read the app's messages again", "重新读取应用里的消息")}
          disabled={isBusy}
          onClick={() => void readAgain()}
        />
      </div>
      <Notes lines={warnings.filter((line) => line !== false)} />
    </>
  );
}
