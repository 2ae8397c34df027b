import { memo } from "react";
import { useText } from "../../ui/language";
import type { AppMessage } from "../api/types";
import { Html, Markdown } from "./Prose";

interface EarlierProps {
  messages: AppMessage[];
  /** What is missing from them. */
  note?: string;
}

/** What was said before the panel's own turns. */
export const Earlier = memo(function Earlier({ messages, note }: EarlierProps) {
  const t = useText();
  return (
    <>
      <section className="wb-earlier" aria-label={t("Earlier messages", "之前的消息")}>
        {note && <p className="wb-aside">{note}</p>}
        {messages.map(({ role, text, html }, at) =>
          role === "user" ? (
            <p key={at} className="wb-asked">
              {text}
            </p>
          ) : (
            <div key={at} className="wb-reply">
              {html ? <Html html={html} /> : <Markdown text={text} />}
            </div>
          ),
        )}
      </section>
      <p className="wb-divider">{t("New messages", "以下是新消息")}</p>
    </>
  );
});
