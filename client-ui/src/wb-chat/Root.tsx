import { useQuery } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { type Language, useText } from "../ui/language";
import { Loading } from "../ui/States";
import { useStore } from "../ui/store";
import { Surface } from "../ui/Surface";
import { statusQuery } from "./api/queries";
import type { Transport } from "./api/routes";
import { AppChat } from "./app/AppChat";
import { TransportSwitch } from "./bars/TransportSwitch";
import { HeadlessChat } from "./headless/HeadlessChat";
import { chosenTransport } from "./state/chats";
import { attend } from "./state/running";
import css from "./wb-chat.css?inline";

/** Only the first answer counts, so that what is being typed never goes elsewhere than it seemed to. */
function usePreselection(isNeeded: boolean): Transport | undefined {
  const [transport, setTransport] = useState<Transport>();
  const status = useQuery({ ...statusQuery, enabled: isNeeded && !transport });
  if (!transport && status.isFetchedAfterMount) setTransport(status.isError ? "headless" : "gui");
  return transport;
}

function Panel({ isShown }: { isShown: boolean }) {
  const [t, chosen] = [useText(), useStore(chosenTransport)];
  const preselected = usePreselection(!chosen);
  const transport = chosen ?? preselected;
  useEffect(attend, []);
  return (
    <section className="wb-panel" aria-label={t("WB chat", "WB 对话")}>
      {transport ? <TransportSwitch transport={transport} /> : <Loading />}
      {transport === "gui" && <AppChat isShown={isShown} />}
      {transport === "headless" && <HeadlessChat isFallback={!chosen} />}
    </section>
  );
}

export default function Root({ language, isShown }: { language: Language; isShown: boolean }) {
  return (
    <Surface language={language} css={css} className="dw-column">
      <Panel isShown={isShown} />
    </Surface>
  );
}
