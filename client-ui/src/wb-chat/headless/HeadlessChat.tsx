import { useQuery } from "@tanstack/react-query";
import { SquareTerminal } from "lucide-react";
import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { formatBytes } from "../../ui/format";
import { useText } from "../../ui/language";
import { Empty, Failure } from "../../ui/States";
import { useStore } from "../../ui/store";
import { infoQuery } from "../api/queries";
import { ChatTitle } from "../bars/ChatTitle";
import { Composer } from "../bars/Composer";
import { type Chat, NEW_CHAT, chats, choices } from "../state/chats";
import { connection, send } from "../state/running";
import { Thread } from "../thread/Thread";
import { Options } from "./Options";
import { Past } from "./Past";
import { PastDialog } from "./PastDialog";

/** The engine sends all of a conversation to the model again. */
const COSTLY_BYTES = 512 * 1024;

function placeOf({ thread, past }: Chat, cwd?: string) {
  if (thread) return thread;
  if (!past) return { cwd: cwd?.trim() || undefined };
  const { sessionId } = past;
  return "path" in past ? { wbSession: { sessionId } } : { sessionId, cwd: past.cwd };
}

/** `isFallback`: it was preselected because the app did not answer. */
export function HeadlessChat({ isFallback }: { isFallback: boolean }) {
  const [t, chat, isBusy] = [useText(), useStore(chats.headless), !!useStore(connection)];
  const [info, { profile, model, cwd }] = [useQuery(infoQuery()), useStore(choices)];
  const [isPicking, setPicking] = useState(false);
  const [confirm, setConfirm] = useState<(isAgreed: boolean) => void>();
  const { past, turns, thread } = chat;
  const isEmpty = !past && turns.length === 0;
  const title = past && "title" in past ? past.title : (turns[0]?.asked ?? past?.sessionId);
  const size = formatBytes(past?.bytes ?? 0);

  const onSend = async () => {
    const isCostly = past && !thread && past.bytes > COSTLY_BYTES;
    if (isCostly && !(await new Promise((settle) => setConfirm(() => settle)))) return;
    await send("headless", { profile, model: model?.trim(), ...placeOf(chat, cwd) });
  };

  return (
    <>
      <ChatTitle
        title={title || t("New chat", "新对话")}
        newLabel={t("New conversation", "新对话")}
        disabled={isBusy}
        onPick={() => setPicking(true)}
        onNew={() => chats.headless.set(NEW_CHAT)}
      />
      <div className="wb-options">
        {info.isPending && (
          <p className="dw-row dw-hint">{t("Looking for the engine…", "正在查找引擎…")}</p>
        )}
        <Failure error={info.error} retry={info.refetch} />
        {info.data && (
          <Options info={info.data} fixedCwd={(thread ?? past)?.cwd} isEmpty={isEmpty} />
        )}
      </div>
      <Thread key={past?.sessionId} turns={turns}>
        {past && <Past past={past} />}
        {isEmpty && (
          <Empty icon={SquareTerminal} title={t("Talk to CodeBuddy", "与 CodeBuddy 对话")}>
            <p>
              {isFallback &&
                t("The WorkBuddy app does not answer, so ", "WorkBuddy 应用没有响应，因此")}
              {t(
                `${isFallback ? "your" : "Your"} words go straight to the engine on DSH's computer.`,
                "你的消息会直接发给 DSH 所在电脑上的引擎。",
              )}
            </p>
          </Empty>
        )}
      </Thread>
      <Composer
        last={turns.at(-1)}
        note={t(
          "Headless turns do not appear in the WorkBuddy app.",
          "无头对话不会出现在 WorkBuddy 应用里。",
        )}
        // No message goes before its profile is in sight.
        isHeld={!info.data}
        onSend={onSend}
      />
      {isPicking && <PastDialog onClose={() => setPicking(false)} />}
      {confirm && (
        <Ask
          title={t("Continue a long conversation?", "继续这个长对话？")}
          choices={[{ label: t("Continue", "继续"), look: "primary", run: () => confirm(true) }]}
          onClose={() => {
            confirm(false);
            setConfirm(undefined);
          }}
        >
          {t(
            `It holds ${size}. The model reads it again with each message, which can cost hundreds of thousands of tokens.`,
            `它有 ${size}。每发一条消息，模型都要重读一遍，可能消耗数十万 token。`,
          )}
        </Ask>
      )}
    </>
  );
}
