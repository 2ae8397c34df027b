import { useMutation } from "@tanstack/react-query";
import { ArrowUp, Square } from "lucide-react";
import { type KeyboardEvent, useRef } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { useStore } from "../../ui/store";
import { draft } from "../state/chats";
import { connection, stop } from "../state/running";
import type { Turn } from "../state/turn";

/** Safari ends a composition before the key that ends it, which then has only this code to show. */
const COMPOSING = 229;

interface ComposerProps {
  last?: Turn;
  note: string;
  /** Something must finish before a message can go. */
  isHeld?: boolean;
  onSend: () => Promise<void>;
}

export function Composer({ last, note, isHeld, onSend }: ComposerProps) {
  const [t, text, isBusy] = [useText(), useStore(draft), !!useStore(connection)];
  const box = useRef<HTMLTextAreaElement>(null);
  const action = useMutation({ mutationFn: (act: () => Promise<unknown>) => act() });
  const running = last?.phase === "running" ? last.id : undefined;
  const canSend = !!text.trim() && !isBusy && !isHeld;

  const act = (what: () => Promise<unknown>) => {
    action.mutate(what);
    // On a phone, the focus would bring the keyboard up over the reply.
    if (matchMedia("(pointer: fine)").matches) box.current?.focus();
  };
  const onKeyDown = (event: KeyboardEvent) => {
    // eslint-disable-next-line @typescript-eslint/no-deprecated
    const isComposing = event.nativeEvent.isComposing || event.keyCode === COMPOSING;
    if (event.key !== "Enter" || event.shiftKey || isComposing) return;
    event.preventDefault();
    if (canSend) act(onSend);
  };

  return (
    <div className="wb-composer">
      <Failure error={action.error} />
      <div className="wb-box">
        <textarea
          ref={box}
          rows={1}
          aria-label={t("Message to WorkBuddy", "发给 WorkBuddy 的消息")}
          placeholder={t("Write a message", "输入消息")}
          enterKeyHint="send"
          value={text}
          onChange={(event) => draft.set(event.target.value)}
          onKeyDown={onKeyDown}
        />
        {running ? (
          <IconButton
            look="primary"
            className="wb-stop"
            icon={Square}
            label={t("Stop", "停止")}
            onClick={() => act(() => stop(running))}
          />
        ) : (
          <IconButton
            look="primary"
            icon={ArrowUp}
            label={t("Send", "发送")}
            busy={isBusy}
            disabled={!canSend}
            onClick={() => act(onSend)}
          />
        )}
      </div>
      <p className="wb-aside">{note}</p>
    </div>
  );
}
