import { Box, Hash, SquareFunction } from "lucide-react";
import { useRef, useState } from "react";
import { Search } from "../../ui/Field";
import { useText } from "../../ui/language";
import { useStore } from "../../ui/store";
import type { Cell } from "../api/types";
import { usePopUp } from "../commands/popUps";
import { useSession, useView } from "../state/context";
import { OUTLINE_WIDTH, outlineWidth } from "../state/preferences";
import { entriesOf } from "./entries";

const ICONS = { heading: Hash, function: SquareFunction, class: Box };
const [LEAST, MOST] = [140, 480];

function itemsOf(cells: Cell[]) {
  let section = 0;
  return cells.flatMap((cell) =>
    entriesOf(cell).map(({ kind, level, text }, at) => {
      if (kind === "heading") section = level;
      const depth = (kind === "heading" ? level : section + level) - 1;
      return { key: `${cell.id} ${at}`, cellId: cell.id, kind, text, depth };
    }),
  );
}

export function Outline({ cells }: { cells: Cell[] }) {
  const [t, session, width] = [useText(), useSession(), useStore(outlineWidth)];
  const selected = useView((view) => view.selected);
  const [filter, setFilter] = useState("");
  const element = useRef<HTMLElement>(null);
  usePopUp(element, "outline", () => session.show({ hasOutline: false }));
  const goTo = (cellId: string) => {
    session.select(cellId);
    session.show({ wanted: { cellId, then: "focus", block: "start" } });
  };
  const items = itemsOf(cells).filter(({ text }) =>
    text.toLowerCase().includes(filter.toLowerCase()),
  );
  return (
    <nav ref={element} className="nb-outline" style={{ width }} aria-label={t("Outline", "大纲")}>
      <div className="nb-outline-head dw-row">
        <Search label={t("Filter", "筛选")} value={filter} onChange={setFilter} />
      </div>
      <div className="dw-scroll">
        {items.map(({ key, cellId, kind, text, depth }) => {
          const Icon = ICONS[kind];
          return (
            <button
              key={key}
              type="button"
              className="nb-item"
              style={{ paddingLeft: 8 + depth * 12 }}
              aria-current={cellId === selected}
              onClick={() => goTo(cellId)}
            >
              <Icon />
              <span className="dw-clip">{text}</span>
            </button>
          );
        })}
        {items.length === 0 && (
          <p className="dw-hint dw-padded">
            {t("No headings, functions or classes.", "没有标题、函数或类。")}
          </p>
        )}
      </div>
      <div
        className="nb-outline-edge"
        title={t("Drag to resize, double-click to reset", "拖动调整宽度，双击复位")}
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientX }) => {
          if (!currentTarget.hasPointerCapture(pointerId)) return;
          const left = element.current?.getBoundingClientRect().left ?? 0;
          outlineWidth.set(Math.min(MOST, Math.max(LEAST, clientX - left)));
        }}
        onDoubleClick={() => outlineWidth.set(OUTLINE_WIDTH)}
      />
    </nav>
  );
}
