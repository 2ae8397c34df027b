import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Notice } from "../../ui/States";
import { Changes } from "../ai/Changes";
import type { Cell } from "../api/types";
import { useSession } from "../state/context";
import { type Draft, isConflict } from "../state/drafts";

/** Says why the server does not have what was typed into a cell. */
export function DraftNotice({ draft, cell }: { draft: Draft; cell: Cell }) {
  const [t, session] = [useText(), useSession()];
  if (!isConflict(draft)) {
    return (
      <Notice tone="warning">
        {t("Your typing is kept here until it can be sent.", "你的输入会保留在此，直到能够发送。")}
        <div className="dw-hint">{draft.problem?.message}</div>
      </Notice>
    );
  }
  return (
    <Notice tone="warning">
      <div className="dw-stack dw-tight">
        {t(
          "This cell was changed while you typed. From your text to theirs:",
          "你输入时此单元格被改动了。从你的内容到对方的内容：",
        )}
        <Changes before={draft.source} after={cell.source} />
        <div className="dw-row dw-wrap dw-tight">
          <Button onClick={() => session.attempt(() => session.drafts.insist(draft))}>
            {t("Keep mine", "保留我的")}
          </Button>
          <Button onClick={() => session.attempt(() => session.drafts.discard(draft))}>
            {t("Take theirs", "采用对方的")}
          </Button>
        </div>
      </div>
    </Notice>
  );
}
