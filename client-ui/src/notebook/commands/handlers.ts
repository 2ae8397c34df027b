// What each command does.
import type { EditorView } from "@codemirror/view";
import { hasCode } from "../api/routes";
import type { Cell } from "../api/types";
import { completeOrIndent, dismiss, inspectOrOutdent } from "../editor/actions";
import { rowsOf } from "../outline/folding";
import type { NewCell, Session } from "../state/session";
import type { Question } from "../state/view";
import type { CommandId } from "./commands";
import { quote } from "./quote";

/** `text` is what the user has written along with the command. */
type Handler = (text?: string) => unknown;

let clipboard: NewCell[] = [];

export function handlersFor(
  session: Session,
  sendToChat?: (text: string) => void,
): Record<CommandId, Handler> {
  const ask = (question: Question) => () => session.show({ question });
  const onCell =
    (act: (cell: Cell, text?: string) => unknown): Handler =>
    (text) =>
      session.selection.cell && act(session.selection.cell, text);
  const onEditor = (act: (editor: EditorView, cell: Cell) => unknown) =>
    onCell((cell) => {
      const editor = session.editors.get(cell.id);
      return editor && act(editor, cell);
    });
  const forEach = (route: string, body?: object, cells = session.selection.cells) =>
    Promise.all(cells.map(({ id }) => session.commit(route, { cellId: id, ...body })));
  const rows = () => rowsOf(session.cells, session.view.get().folded);
  const rowFrom = (index: number) => rows().find(({ at }) => at >= index);
  const rowBefore = (index: number) => rows().findLast(({ at }) => at < index);

  const insert = (cellType: Cell["cellType"], isEditing: boolean, index?: number) => {
    const below = rowFrom(session.selection.to)?.at ?? session.cells.length;
    return session.add([{ cellType, source: "" }], index ?? below, isEditing);
  };
  const step = (isDown: boolean, extend: boolean) =>
    onCell((cell) => {
      const { at } = session.selection;
      const anchor = extend ? (session.view.get().anchor ?? cell.id) : undefined;
      session.select((isDown ? rowFrom(at + 1) : rowBefore(at))?.cell.id ?? cell.id, { anchor });
    });
  const move = (by: number) =>
    onCell(async ({ id }) => {
      const toIndex = Math.max(0, session.selection.at + by);
      session.select(id);
      await session.send("cell/move", { cellId: id, toIndex });
      await session.link.until(() => session.selection.at === toIndex);
      if (session.selection.cell?.id === id) session.select(id);
    });
  const convert = (cellType: Cell["cellType"]) => () => forEach("cell/edit", { cellType });
  const restart = (body?: object) => () => session.commit("kernel/restart", { ...body });
  const copy = () => {
    clipboard = session.selection.cells.map((cell) => ({
      cellType: cell.cellType,
      source: session.drafts.sourceOf(cell),
    }));
  };
  const remove = () => {
    const { from, to, cells } = session.selection;
    session.select((session.cells[to] ?? session.cells[from - 1])?.id);
    return forEach("cell/delete", {}, cells);
  };
  const assist = (mode?: "fix" | "explain") =>
    onCell(({ id }) => session.reveal(id, "rest", { ai: { cellId: id, mode } }));

  return {
    new: () => session.send("notebook/new"),
    open: ask({ kind: "open" }),
    async save() {
      if (!session.tab) return;
      if (!session.tab.path) {
        session.show({ question: { kind: "saveAs" } });
        return;
      }
      await session.commit("notebook/save").catch((error: unknown) => {
        if (!hasCode(error, "FILE_CHANGED")) throw error;
        session.show({ question: { kind: "overwrite" } });
      });
    },
    saveAs: ask({ kind: "saveAs" }),
    find: () => session.show({ find: { query: "", ...session.view.get().find } }),
    outline: () => session.show({ hasOutline: !session.view.get().hasOutline }),
    keys: ask({ kind: "keys" }),

    run: onCell(({ id, cellType }) => {
      const { isEditing, anchor } = session.view.get();
      session.select(id, { isEditing: isEditing && cellType !== "markdown", anchor });
      return forEach("cell/run");
    }),
    runAndAdvance: onCell(() => {
      const [ran, next] = [forEach("cell/run"), rowFrom(session.selection.to)];
      session.select(next?.cell.id);
      return Promise.all([ran, next ?? insert("code", true)]);
    }),
    runAndInsert: onCell(() => Promise.all([forEach("cell/run"), insert("code", true)])),
    runAll: () => session.commit("runAll"),
    async interrupt() {
      const body = { notebook: session.notebook?.key };
      const { stuck } = await session.routes.post<{ stuck?: boolean }>("kernel/interrupt", body);
      session.show({ isStuck: stuck });
    },
    restart: restart(),
    restartAndClear: restart({ clear: true }),
    restartAndRunAll: restart({ runAll: true }),
    clearAll: () => session.send("cell/clearOutputs"),
    clear: () => forEach("cell/clearOutputs"),
    variables: ask({ kind: "variables" }),
    directory: ask({ kind: "directory" }),
    diagnostics: ask({ kind: "diagnostics" }),

    addCode: () => insert("code", true),
    addMarkdown: () => insert("markdown", true),
    addShell: () => insert("bash", true),
    insertAbove: () => insert("code", false, session.selection.from),
    insertBelow: () => insert("code", false),
    delete: remove,
    undelete() {
      const cellId = session.notebook?.deleted.at(-1);
      return (
        cellId && session.selectNew(session.send("cell/revert", { cellId }).then(() => cellId))
      );
    },
    cut() {
      copy();
      return remove();
    },
    copy,
    paste: () => clipboard.length > 0 && session.add(clipboard, session.selection.to),
    moveUp: move(-1),
    moveDown: move(1),
    merge: onCell((cell) => {
      const { cells } = session.selection;
      const first = cells[0] ?? cell;
      session.select(first.id);
      return forEach("cell/merge", {}, Array<Cell>(Math.max(1, cells.length - 1)).fill(first));
    }),
    split: onEditor(({ state }, { id }) => {
      const body = { cellId: id, offset: state.selection.main.head };
      const made = session.commit<{ cell: Pick<Cell, "id"> }>("cell/split", body);
      return session.selectNew(
        made.then(({ cell }) => cell.id),
        true,
      );
    }),
    toCode: convert("code"),
    toMarkdown: convert("markdown"),
    toShell: convert("bash"),
    toRaw: convert("raw"),
    history: onCell(({ id }) => session.show({ question: { kind: "history", cellId: id } })),

    edit: onCell(({ id }) => session.select(id, { isEditing: true })),
    leave: onEditor((editor, { id }) => dismiss(editor) || session.select(id)),
    previous: step(false, false),
    next: step(true, false),
    extendUp: step(false, true),
    extendDown: step(true, true),
    complete: onEditor(completeOrIndent),
    inspect: onEditor(inspectOrOutdent),

    ai: assist(),
    fix: assist("fix"),
    explain: assist("explain"),
    sendToChat: onCell((cell, instruction) =>
      sendToChat?.(
        quote({
          place: session.tab?.path ?? session.tab?.title ?? "",
          cell: { ...cell, source: session.drafts.sourceOf(cell) },
          number: session.selection.at + 1,
          language: session.notebook?.language ?? "",
          range: session.editors.get(cell.id)?.state.selection.main,
          instruction,
        }),
      ),
    ),
  };
}
