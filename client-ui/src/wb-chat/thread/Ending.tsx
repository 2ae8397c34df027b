import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Notice } from "../../ui/States";
import { rejoin } from "../state/running";
import type { Turn } from "../state/turn";

/** Says why a reply may not be whole. Only the last turn can be rejoined. */
export function Ending({ turn, isLast }: { turn: Turn; isLast: boolean }) {
  const [t, { phase, stopped, isSent }] = [useText(), turn];
  if (phase === "broken" && isLast) {
    return (
      <Notice
        tone="warning"
        action={<Button onClick={rejoin}>{t("Reconnect", "重新连接")}</Button>}
      >
        {t("The connection broke.", "连接已中断。")}
      </Notice>
    );
  }
  const reasons = {
    lost: t(
      "The connection broke, and the rest of this reply cannot be fetched.",
      "连接已中断，无法取回这条回复的其余部分。",
    ),
    stop: t("Stopped.", "已停止。"),
    disconnect: t(
      "Stopped, because the panel was left or lost its connection. The setting detachGraceMs lets a turn wait.",
      "因离开面板或连接中断而停止。设置 detachGraceMs 可让回合等待重连。",
    ),
    timeout: t("Stopped, because it took too long.", "因超时而停止。"),
    unload: t("Stopped, because the plugin was unloaded.", "因插件被卸载而停止。"),
    idle: t("Taken as finished, since the reply stopped changing.", "回复不再变化，视为已结束。"),
    error: undefined,
  };
  const reason = phase === "ended" ? stopped && reasons[stopped] : reasons.lost;
  const mayGoOn = isSent && (stopped === "stop" || stopped === "disconnect");
  return (
    reason && (
      <p className="dw-hint">
        {reason}
        {mayGoOn && t(" The reply may go on in the app.", "应用里的回复可能仍在继续。")}
      </p>
    )
  );
}
