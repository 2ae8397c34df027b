import { X } from "lucide-react";
import { type ReactNode, memo, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Unreachable } from "../../ui/http";
import { useText } from "../../ui/language";
import { Failure, Notice } from "../../ui/States";
import { useStore } from "../../ui/store";
import { CommandButton } from "../commands/controls";
import { useNotebook, usePart, useSession, useView } from "../state/context";
import type { Draft } from "../state/drafts";

function Actions({ children }: { children: ReactNode }) {
  return <div className="dw-row dw-wrap dw-tight dw-retry">{children}</div>;
}

function Dismiss({ onClick }: { onClick: () => void }) {
  return <IconButton icon={X} label={useText()("Dismiss", "知道了")} onClick={onClick} />;
}

/** Typing that the server refused, and whose cell is not there to say so. */
function Orphan({ draft }: { draft: Draft }) {
  const [t, session] = [useText(), useSession()];
  const isOrphan = usePart(
    session.link.state,
    () =>
      draft.notebook !== session.notebook?.key ||
      !session.cells.some(({ id }) => id === draft.cell.id),
  );
  const adopt = async () => {
    await session.add(
      [{ cellType: draft.cell.cellType, source: draft.source }],
      session.selection.to,
    );
    session.drafts.discard(session.drafts.of(draft.cell.id, draft.notebook));
  };
  if (!isOrphan) return null;
  return (
    <Notice tone="warning">
      {t("What you typed did not reach its cell:", "你输入的内容未能写入原单元格：")}
      <pre className="nb-text">{draft.source}</pre>
      <Actions>
        <Button onClick={() => session.attempt(adopt)}>
          {t("Add as a new cell", "添加为新单元格")}
        </Button>
        <Button onClick={() => session.drafts.discard(draft)}>{t("Discard", "放弃")}</Button>
      </Actions>
    </Notice>
  );
}

function Orphans() {
  const troubled = useStore(useSession().drafts.all).filter(({ problem }) => problem);
  return troubled.map((draft) => <Orphan key={draft.notebook + draft.cell.id} draft={draft} />);
}

function KernelNotice() {
  const [t, kernel, isStuck] = [
    useText(),
    useNotebook((it) => it.kernel),
    useView((it) => it.isStuck),
  ];
  const [dismissed, setDismissed] = useState<string | null>();
  const isDead = kernel?.state === "dead";
  if (isDead || isStuck) {
    return (
      <Notice tone={isDead ? "danger" : "warning"}>
        {isDead
          ? (kernel.message ?? t("The kernel has stopped.", "内核已停止。"))
          : t(
              "The kernel does not answer the interrupt. A restart loses its variables.",
              "内核没有响应中断。重启会丢失变量。",
            )}
        <Actions>
          <CommandButton id="restart" hasText />
          {isDead && <CommandButton id="diagnostics" hasText />}
        </Actions>
      </Notice>
    );
  }
  if (!kernel?.message || kernel.message === dismissed) return null;
  return (
    <Notice tone="warning" action={<Dismiss onClick={() => setDismissed(kernel.message)} />}>
      {kernel.message}
    </Notice>
  );
}

export const Notices = memo(function Notices() {
  const [t, session, error] = [useText(), useSession(), useView((view) => view.error)];
  const linkError = useStore(session.link.error);
  const hasChanged = usePart(session.link.state, () => session.tab?.changedOnDisk);
  return (
    <div className="dw-stack dw-tight nb-notices">
      <Failure error={linkError} retry={() => session.link.reload()} />
      {error && !linkError && (
        <Notice
          tone="danger"
          action={<Dismiss onClick={() => session.show({ error: undefined })} />}
        >
          {error instanceof Unreachable
            ? t("The harness did not answer.", "宿主没有响应。")
            : error.message}
        </Notice>
      )}
      <KernelNotice />
      {hasChanged && (
        <Notice tone="warning">
          {t("The file has changed on disk.", "磁盘上的文件已被改动。")}
          <Actions>
            <Button onClick={() => session.show({ question: { kind: "overwrite" } })}>
              {t("Choose a version…", "选择版本…")}
            </Button>
          </Actions>
        </Notice>
      )}
      <Orphans />
    </div>
  );
});
