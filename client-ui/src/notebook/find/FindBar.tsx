import { ChevronDown, ChevronUp, X } from "lucide-react";
import { useEffect, useRef } from "react";
import { IconButton } from "../../ui/Button";
import { Search } from "../../ui/Field";
import { useText } from "../../ui/language";
import type { Cell } from "../api/types";
import { usePopUp } from "../commands/popUps";
import { useSession } from "../state/context";
import type { View } from "../state/view";
import { matchesIn } from "./matches";

/** The browser's own search would miss the cells that are out of sight. */
export function FindBar({ cells, find }: { cells: Cell[]; find: NonNullable<View["find"]> }) {
  const [t, session, form] = [useText(), useSession(), useRef<HTMLFormElement>(null)];
  const search = (query: string) =>
    cells.flatMap((cell) =>
      matchesIn(session.drafts.sourceOf(cell), query).map((from) => ({ cellId: cell.id, from })),
    );
  const matches = search(find.query);
  const at = matches.findIndex(({ cellId, from }) => cellId === find.cellId && from === find.from);
  const go = (query: string, match?: { cellId: string; from: number }) => {
    session.show({ find: { query, ...match } });
    if (match) session.reveal(match.cellId, "rest", { selected: match.cellId, anchor: undefined });
  };
  const step = (by: number) => go(find.query, matches.at((at + by) % matches.length));
  const close = () => {
    const hadFocus = form.current?.contains(document.activeElement);
    session.show({ find: undefined });
    if (hadFocus) session.select(session.selection.cell?.id);
  };
  usePopUp(null, "find", close);
  useEffect(() => form.current?.querySelector("input")?.focus(), [find, form]);
  return (
    <form
      ref={form}
      role="search"
      className="nb-bar"
      onSubmit={(event) => {
        event.preventDefault();
        step(1);
      }}
    >
      <Search
        label={t("Find in cells", "在单元格中查找")}
        value={find.query}
        onChange={(query) => go(query, search(query)[0])}
      />
      <output className="nb-find-count dw-hint">
        {find.query && `${at + 1} / ${matches.length}`}
      </output>
      <IconButton icon={ChevronUp} label={t("Previous", "上一个")} onClick={() => step(-1)} />
      <IconButton icon={ChevronDown} label={t("Next", "下一个")} onClick={() => step(1)} />
      <IconButton icon={X} label={t("Close", "关闭")} onClick={close} />
    </form>
  );
}
