import { useIsMutating } from "@tanstack/react-query";
import { AppWindow, Unplug } from "lucide-react";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Empty, Failure, Loading } from "../../ui/States";
import { useStore } from "../../ui/store";
import { APP } from "../api/routes";
import { ChatTitle } from "../bars/ChatTitle";
import { Composer } from "../bars/Composer";
import { chats } from "../state/chats";
import { connection, send } from "../state/running";
import { Earlier } from "../thread/Earlier";
import { Thread } from "../thread/Thread";
import { Connection } from "./Connection";
import { CardsDialog, ModelsDialog } from "./dialogs";
import { useApp, useAppAction } from "./useApp";

/** A line that broke after a flag's dashes would have it mistyped. */
function withWholeFlags(text: string) {
  return text.split(/`?(--[\w=-]+)`?/).map((piece, at) =>
    at % 2 ? (
      <code key={at} className="wb-flag dw-mono">
        {piece}
      </code>
    ) : (
      piece
    ),
  );
}

export function AppChat({ isShown }: { isShown: boolean }) {
  const [t, chat, isBusy] = [useText(), useStore(chats.gui), !!useStore(connection)];
  const hasTurns = chat.turns.length > 0;
  const { status, state, rendered } = useApp(isShown, hasTurns);
  const [dialog, setDialog] = useState<"cards" | "models">();
  const [newTask, isActing] = [useAppAction("new-task"), useIsMutating({ mutationKey: [APP] }) > 0];
  const earlier = hasTurns ? chat.earlier : state && rendered.data?.messages;
  const close = () => setDialog(undefined);

  const beforeTurns = () => {
    if (earlier?.length) {
      const note = t(
        "Only the messages that the app has drawn can be read.",
        "只能读取应用当前已渲染的消息。",
      );
      return <Earlier messages={earlier} note={note} />;
    }
    if (hasTurns) return null;
    if (status.error) {
      return (
        <Empty
          icon={Unplug}
          title={t("The WorkBuddy app does not answer", "WorkBuddy 应用没有响应")}
        >
          <p>{withWholeFlags(status.error.message)}</p>
          <Button busy={status.isFetching} onClick={() => void status.refetch()}>
            {t("Try again", "重试")}
          </Button>
        </Empty>
      );
    }
    if (rendered.error) return <Failure error={rendered.error} retry={rendered.refetch} />;
    if (!earlier) return <Loading />;
    return (
      <Empty icon={AppWindow} title={t("Talk to WorkBuddy", "与 WorkBuddy 对话")}>
        <p>
          {t(
            "Your words are typed into the open app, and its reply shows here.",
            "你的消息会输入到已打开的应用里，回复会显示在这里。",
          )}
        </p>
      </Empty>
    );
  };

  return (
    <>
      <ChatTitle
        title={state?.conversation || t("New task", "新建任务")}
        newLabel={t("New task", "新建任务")}
        disabled={isBusy || !state}
        onPick={() => setDialog("cards")}
        onNew={() => isActing || newTask.mutate({})}
      />
      <div className="wb-options">
        <Connection
          status={status}
          isBusy={isBusy}
          hasTurns={hasTurns}
          sentTo={chat.title}
          onModels={() => setDialog("models")}
        />
        <Failure error={newTask.error} />
      </div>
      <Thread key={hasTurns ? chat.title : state?.conversation} turns={chat.turns} isPlain>
        {beforeTurns()}
      </Thread>
      <Composer
        last={chat.turns.at(-1)}
        note={t(
          "Turns show in the app, and spend its credits.",
          "对话会显示在应用里，并消耗其积分。",
        )}
        isHeld={isActing}
        onSend={() => send("gui", {}, { earlier, title: state?.conversation })}
      />
      {dialog === "cards" && <CardsDialog onClose={close} />}
      {dialog === "models" && <ModelsDialog onClose={close} />}
    </>
  );
}
