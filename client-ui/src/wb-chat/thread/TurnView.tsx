import { Brain, LoaderCircle } from "lucide-react";
import { memo } from "react";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { Notes, Notice } from "../../ui/States";
import type { Turn } from "../state/turn";
import { Ending } from "./Ending";
import { Html, Markdown } from "./Prose";
import { Receipt } from "./Receipt";
import { ToolRow } from "./ToolRow";

interface TurnProps {
  turn: Turn;
  isLast: boolean;
  /** The app's text is read off its page, so it is no longer Markdown. */
  isPlain: boolean;
}

function Parts({ turn: { parts, html, phase }, isPlain }: Omit<TurnProps, "isLast">) {
  const isLive = phase === "running";
  if (html) return <Html html={html} />;
  return parts.map((part, at) => {
    if (part.type === "tool") return <ToolRow key={at} tool={part} isLive={isLive} />;
    if (isPlain)
      return (
        <p key={at} className="wb-plain">
          {part.text}
        </p>
      );
    return <Markdown key={at} text={part.text} isGrowing={isLive && at === parts.length - 1} />;
  });
}

function Progress({ turn }: { turn: Turn }) {
  const t = useText();
  const isUnderWay = turn.sessionId ?? turn.isSent;
  return (
    <p className="dw-row dw-tight dw-hint" role="status">
      <LoaderCircle className="dw-spin" />
      {isUnderWay ? t("Working…", "处理中…") : t("Starting…", "启动中…")}
    </p>
  );
}

export const TurnView = memo(function TurnView({ turn, isLast, isPlain }: TurnProps) {
  const [t, isLive, { thought, stderr }] = [useText(), turn.phase === "running", turn];
  return (
    <>
      <p className="wb-asked">{turn.asked}</p>
      <article className="wb-reply" aria-label={t("Reply", "回复")} aria-busy={isLive}>
        {turn.importedAnew && (
          <Notice>
            {t(
              "This conversation had gone on both in the app and here. It continues in a new copy of the app's version, and the older copy is kept.",
              "这个对话在应用里和这里都有了新内容。现在基于应用里的版本新建副本继续，旧副本仍然保留。",
            )}
          </Notice>
        )}
        {thought > 0 && (
          <p className="dw-row dw-tight dw-hint">
            <Brain />
            {t(`Thought: ${count(thought, "character")}`, `已思考 ${thought} 字`)}
          </p>
        )}
        <Parts turn={turn} isPlain={isPlain} />
        {stderr && (
          <details className="dw-details wb-stderr">
            <summary>{t("Engine's messages (stderr)", "引擎消息（stderr）")}</summary>
            <pre className="dw-mono">{stderr}</pre>
          </details>
        )}
        <Notes tone="danger" lines={turn.errors} />
        {isLive ? (
          <Progress turn={turn} />
        ) : (
          <footer>
            <Ending turn={turn} isLast={isLast} />
            <Receipt turn={turn} />
          </footer>
        )}
      </article>
    </>
  );
});
