import { useMutation } from "@tanstack/react-query";
import { ArrowUp, Square, X } from "lucide-react";
import { useEffect, useRef, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { useLatest } from "../../ui/hooks";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { useCommands } from "../commands/context";
import { CommandButton } from "../commands/controls";
import { usePopUp } from "../commands/popUps";
import { Markdown } from "../output/Markdown";
import { useSession } from "../state/context";
import type { View } from "../state/view";
import { Changes } from "./Changes";
import { type Proposal, useProposal } from "./useProposal";

function Answer({ proposal: { mode, text, isStreaming, edit, error } }: { proposal: Proposal }) {
  const t = useText();
  if (error) return <Failure error={error} />;
  if (edit) return <Changes before={edit.before} after={edit.after} />;
  if (text && mode === "explain") return <Markdown source={text} />;
  if (text) return <pre className="nb-text nb-ai-stream">{text}</pre>;
  return (
    <p className="dw-hint" role="status">
      {isStreaming
        ? t("Waiting for the model…", "正在等待模型…")
        : t("The model gave no answer.", "模型没有给出回答。")}
    </p>
  );
}

export function AiBar({
  notebook,
  request,
}: {
  notebook: string;
  request: NonNullable<View["ai"]>;
}) {
  const [t, session, { run, hasChat }, { cellId }] = [
    useText(),
    useSession(),
    useCommands(),
    request,
  ];
  const [instruction, setInstruction] = useState("");
  const { proposal, ask, cancel } = useProposal(notebook, cellId);
  const element = useRef<HTMLFormElement>(null);

  const close = () => {
    const hadFocus = element.current?.contains(document.activeElement);
    session.show({ ai: undefined });
    if (hadFocus) session.select(cellId, { isEditing: session.view.get().isEditing });
  };
  usePopUp(element, "ai", close);

  const start = useLatest(() => request.mode && ask(request.mode, instruction));
  useEffect(() => {
    element.current?.querySelector("input")?.focus();
    start.current();
  }, [request, start]);
  useEffect(() => {
    element.current?.scrollIntoView({ block: "nearest" });
  }, [proposal?.isStreaming]);

  const accept = useMutation({
    async mutationFn(andRun: boolean) {
      const { after: source, version: expectedVersion } = proposal?.edit ?? {};
      await session.commit("cell/edit", { cellId, source, expectedVersion, by: "ai" });
      if (andRun) await session.commit("cell/run", { cellId });
    },
    onSuccess: close,
  });
  const askAgain: typeof ask = (...asked) => {
    accept.reset();
    ask(...asked);
    element.current?.querySelector("input")?.focus();
  };

  const label = t("Tell the AI what to change", "告诉 AI 要怎么改");
  return (
    <form
      ref={element}
      className="nb-ai"
      aria-label={t("AI edit", "AI 编辑")}
      onSubmit={(event) => {
        event.preventDefault();
        if (instruction.trim()) askAgain("rewrite", instruction);
      }}
    >
      <div className="nb-group">
        <Input
          aria-label={label}
          placeholder={label}
          value={instruction}
          onChange={setInstruction}
        />
        {proposal?.isStreaming ? (
          <IconButton key="stop" icon={Square} label={t("Stop", "停止")} onClick={cancel} />
        ) : (
          <IconButton
            type="submit"
            icon={ArrowUp}
            label={t("Ask", "提交")}
            disabled={!instruction.trim()}
          />
        )}
        <IconButton icon={X} label={t("Close", "关闭")} onClick={close} />
      </div>
      {proposal && <Answer proposal={proposal} />}
      <Failure error={accept.error} />
      <div className="dw-row dw-wrap dw-tight" hidden={proposal?.isStreaming}>
        {proposal?.edit && (
          <>
            <Button look="primary" busy={accept.isPending} onClick={() => accept.mutate(false)}>
              {t("Accept", "接受")}
            </Button>
            <Button disabled={accept.isPending} onClick={() => accept.mutate(true)}>
              {t("Accept and run", "接受并运行")}
            </Button>
            <Button look="quiet" onClick={close}>
              {t("Reject", "拒绝")}
            </Button>
          </>
        )}
        {proposal ? (
          <Button look="quiet" onClick={() => askAgain(proposal.mode, instruction)}>
            {t("Retry", "重试")}
          </Button>
        ) : (
          <>
            <CommandButton id="fix" look="quiet" hasText />
            <CommandButton id="explain" look="quiet" hasText />
            {hasChat && (
              <CommandButton
                id="sendToChat"
                look="quiet"
                hasText
                onClick={() => {
                  run("sendToChat", instruction);
                  session.show({ ai: undefined });
                }}
              />
            )}
          </>
        )}
      </div>
    </form>
  );
}
