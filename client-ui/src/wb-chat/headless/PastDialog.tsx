import { useQuery } from "@tanstack/react-query";
import { Dialog } from "../../ui/Dialog";
import { formatBytes, useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Failure, Loaded } from "../../ui/States";
import { useStore } from "../../ui/store";
import { infoQuery, storedQuery } from "../api/queries";
import { Option } from "../bars/Option";
import { type Chat, chats, choices } from "../state/chats";

export function PastDialog({ onClose }: { onClose: () => void }) {
  const [t, formatDate, chat] = [useText(), useDateFormat(), useStore(chats.headless)];
  const typed = useStore(choices).cwd?.trim();
  const [stored, own] = [
    useQuery(storedQuery),
    useQuery(infoQuery(typed ? { cwd: typed } : undefined)),
  ];
  const cwd = typed || (own.data?.defaultCwd ?? "");
  const ownId =
    chat.past && "path" in chat.past ? undefined : (chat.thread ?? chat.past)?.sessionId;

  const option = (past: NonNullable<Chat["past"]>) => {
    const isStored = "path" in past;
    // A copy has the id of its original, so only the path tells them apart.
    const isCurrent = isStored
      ? !!chat.past && "path" in chat.past && chat.past.path === past.path
      : past.sessionId === ownId;
    const detail = [formatDate(past.mtime), formatBytes(past.bytes), isStored && past.cwd];
    return (
      <Option
        key={isStored ? past.path : past.sessionId}
        title={(isStored && past.title) || past.sessionId}
        detail={detail.filter(Boolean).join(" · ")}
        isCurrent={isCurrent}
        onPick={() => {
          if (!isCurrent) chats.headless.set({ past, turns: [] });
          onClose();
        }}
      />
    );
  };

  return (
    <Dialog title={t("Past conversations", "历史对话")} size="medium" onClose={onClose}>
      <Loaded query={stored}>
        {({ sessions, resumableTotal, skippedNoCwd, root }) => (
          <section className="wb-list">
            <h3 className="dw-heading">{t("From WorkBuddy", "来自 WorkBuddy")}</h3>
            <ul>{sessions.map(option)}</ul>
            <p className="dw-hint">
              {sessions.length === 0
                ? t(`There are none in ${root}. `, `${root} 里没有对话。`)
                : t(
                    "One that you continue is copied, and stays as it is in the app. ",
                    "继续时会使用副本，应用里的对话保持不变。",
                  )}
              {sessions.length < resumableTotal &&
                t(
                  `These are the newest ${sessions.length} of ${resumableTotal}. `,
                  `共 ${resumableTotal} 个，这里是最近的 ${sessions.length} 个。`,
                )}
              {skippedNoCwd > 0 &&
                t(
                  `Those that name no directory (${skippedNoCwd}) cannot be continued.`,
                  `另有 ${skippedNoCwd} 个没有目录，无法继续。`,
                )}
            </p>
          </section>
        )}
      </Loaded>
      <Failure error={own.error} />
      {!!own.data?.sessions.length && (
        <section className="wb-list">
          <h3 className="dw-heading">{t(`Headless, in ${cwd}`, `${cwd} 里的无头对话`)}</h3>
          <ul>{own.data.sessions.map((session) => option({ ...session, cwd }))}</ul>
        </section>
      )}
    </Dialog>
  );
}
