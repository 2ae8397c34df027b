import { useEffect, useState } from "react";
import { useText } from "../../ui/language";
import type { Notebook } from "../api/types";
import { CommandButton } from "../commands/controls";
import { rowsOf } from "../outline/folding";
import { useSession, useView } from "../state/context";
import { selectionOf } from "../state/view";
import { Nearness } from "./nearness";
import { Slot } from "./Slot";
import { useDragging } from "./useDragging";

const ADDERS = [
  ["addCode", "code"],
  ["addMarkdown", "markdown"],
  ["addShell", "bash"],
] as const;

export function CellList({ notebook: { key, cells } }: { notebook: Notebook }) {
  const [t, session, view] = [useText(), useSession(), useView((it) => it)];
  const [nearness, setNearness] = useState<Nearness>();
  const [scroller, setScroller] = useState<HTMLElement | null>(null);
  useEffect(() => setNearness(scroller ? new Nearness(scroller) : undefined), [scroller]);
  const { drop, handlers } = useDragging();
  const { at: active, from, to } = selectionOf(cells, view);
  return (
    <div
      ref={setScroller}
      className="dw-scroll nb-scroller"
      role="group"
      aria-label={t("Cells", "单元格")}
      tabIndex={-1}
      onFocus={({ target, currentTarget }) =>
        target === currentTarget && session.show({ isEditing: false })
      }
      {...handlers}
    >
      <div className="nb-cells">
        {nearness &&
          rowsOf(cells, view.folded).map(({ cell, at, hidden }) => (
            <Slot
              key={cell.id}
              nearness={nearness}
              notebook={key}
              cell={cell}
              hidden={hidden}
              isActive={at === active}
              isInRange={to - from > 1 && from <= at && at < to}
              isNeeded={cell.id === view.wanted?.cellId || cell.id === view.ai?.cellId}
              drop={drop?.cellId === cell.id ? drop.side : undefined}
            />
          ))}
        <div className="nb-adders">
          {ADDERS.map(([id, cellType]) => (
            <CommandButton
              key={id}
              id={id}
              look="quiet"
              hasText
              onClick={() =>
                session.attempt(() => session.add([{ cellType, source: "" }], cells.length, true))
              }
            />
          ))}
        </div>
      </div>
    </div>
  );
}
