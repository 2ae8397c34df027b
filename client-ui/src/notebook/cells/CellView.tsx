import { type FocusEvent, type MouseEvent, useRef } from "react";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { Boundary } from "../../ui/States";
import { AiBar } from "../ai/AiBar";
import type { Cell } from "../api/types";
import { Editor } from "../editor/Editor";
import { Markdown } from "../output/Markdown";
import { OutputView } from "../output/OutputView";
import { useNotebook, usePart, useSession, useView } from "../state/context";
import { CellTools } from "./CellTools";
import { DraftNotice } from "./DraftNotice";
import { Gutter } from "./Gutter";
import { InputPrompt } from "./InputPrompt";
import { StatusLine } from "./StatusLine";
import { useWanted } from "./useWanted";

export interface CellProps {
  notebook: string;
  cell: Cell;
  /** How many cells are folded under it. */
  hidden: number;
  isActive: boolean;
  /** It is one of several that are selected. */
  isInRange: boolean;
}

export function CellView({ notebook, cell, hidden, isActive, isInRange }: CellProps) {
  const [t, session, element, { id }] = [useText(), useSession(), useRef<HTMLElement>(null), cell];
  const draft = usePart(session.drafts.all, () => session.drafts.of(id, notebook));
  const isOpen = useView((view) => (isActive && view.isEditing) || view.find?.cellId === id);
  const ai = useView((view) => (view.ai?.cellId === id ? view.ai : undefined));
  const input = useNotebook((it) => (it.input?.cellId === id ? it.input : undefined));
  useWanted(id, element);

  const source = draft?.source ?? cell.source;
  const isProse = cell.cellType === "markdown" && !isOpen && source.trim() !== "";
  const onFocus = ({ target, currentTarget }: FocusEvent) => {
    if (!currentTarget.contains(target)) return;
    const { selected, isEditing } = session.view.get();
    const isInEditor = !!target.closest(".cm-editor");
    if (selected !== id) session.show({ selected: id, anchor: undefined, isEditing: isInEditor });
    else if (isInEditor) session.show({ anchor: undefined, isEditing: true });
    else if (target === currentTarget && isEditing) session.show({ isEditing: false });
  };
  const onMouseDown = (event: MouseEvent) => {
    if (!event.shiftKey || isActive) return;
    event.preventDefault();
    session.select(id, { anchor: session.view.get().anchor ?? session.selection.cell?.id });
  };
  return (
    <article
      ref={element}
      className="nb-cell"
      tabIndex={isActive ? 0 : -1}
      aria-label={t("Cell", "单元格")}
      aria-current={isActive}
      data-type={cell.cellType}
      data-status={cell.status}
      data-in-range={isInRange}
      onFocus={onFocus}
      onMouseDownCapture={onMouseDown}
    >
      <Gutter cell={cell} hidden={hidden} />
      <div className="dw-grow">
        <div className="nb-input">
          {isProse ? (
            <div
              className="nb-rendered"
              onDoubleClick={() => session.select(id, { isEditing: true })}
            >
              <Markdown source={source} attachments={cell.attachments} />
            </div>
          ) : (
            <Editor notebook={notebook} cell={cell} source={source} />
          )}
        </div>
        {isActive && <CellTools cellType={cell.cellType} />}
        {draft?.problem && <DraftNotice draft={draft} cell={cell} />}
        {ai && <AiBar notebook={notebook} request={ai} />}
        {cell.outputs.length > 0 && (
          <div className="nb-outputs">
            {cell.outputs.map((output) => (
              <Boundary key={output.outId}>
                <OutputView output={output} />
              </Boundary>
            ))}
          </div>
        )}
        {input && <InputPrompt notebook={notebook} request={input} />}
        <StatusLine cell={cell} />
        {hidden > 0 && (
          <p className="nb-status">
            {t(`${count(hidden, "cell")} folded`, `已折叠 ${hidden} 个单元格`)}
          </p>
        )}
      </div>
    </article>
  );
}
