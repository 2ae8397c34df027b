import { useEffect } from "react";
import type { SidePanelProps } from "../contract";
import { Surface } from "../ui/Surface";
import css from "./notebook.css?inline";
import { Panel } from "./Panel";
import { SessionContext } from "./state/context";
import { sessionOf } from "./state/session";

export default function Root({
  language = "en",
  conversation,
  sendToChat,
  isShown,
}: SidePanelProps & { isShown: boolean }) {
  const session = sessionOf(conversation);
  useEffect(() => (isShown ? session.link.watch() : undefined), [session, isShown]);
  return (
    <Surface language={language} css={css} className="dw-column">
      <SessionContext.Provider value={session}>
        <Panel isShown={isShown} sendToChat={sendToChat} />
      </SessionContext.Provider>
    </Surface>
  );
}
