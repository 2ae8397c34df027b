import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyField, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { Annotation, Compartment, EditorState } from "@codemirror/state";
import { Decoration, EditorView, keymap } from "@codemirror/view";
import { useLayoutEffect, useRef } from "react";
import { useLatest } from "../../ui/hooks";
import { useText } from "../../ui/language";
import type { Cell } from "../api/types";
import { changeBetween } from "../ai/diff";
import { matchesIn } from "../find/matches";
import { useNotebook, useSession, useView } from "../state/context";
import { assistance } from "./assistance";
import { syntaxOf } from "./syntax";

const BASICS = [
  history(),
  bracketMatching(),
  indentOnInput(),
  indentUnit.of("    "),
  keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap]),
  EditorView.lineWrapping,
  // A file's carriage returns stay, so that offsets mean the same to the server.
  EditorState.lineSeparator.of("\n"),
  EditorView.clipboardInputFilter.of((text) => text.replace(/\r\n?/g, "\n")),
];

const fromServer = Annotation.define<true>();
const [kind, marks] = [new Compartment(), new Compartment()];

/** The undo histories of editors that have scrolled out of sight. */
const parked = new Map<string, { doc: string }>();

interface EditorProps {
  notebook: string;
  cell: Cell;
  source: string;
}

export function Editor({ notebook, cell, source }: EditorProps) {
  const [session, label] = [useSession(), useText()("Cell source", "单元格内容")];
  const { id, cellType } = cell;
  const language = useNotebook((it) => (cellType === "code" ? it.language : cellType)) ?? "";
  const query = useView(({ find }) => find?.query ?? "");
  const current = useView(({ find }) => (find?.cellId === id ? find.from : undefined));
  const [parent, view] = [useRef<HTMLDivElement>(null), useRef<EditorView>()];
  const latest = useLatest({ cell, source });

  useLayoutEffect(() => {
    const key = JSON.stringify([session.routes.sid, notebook, id]);
    const extensions = [
      BASICS,
      kind.of([]),
      marks.of([]),
      EditorView.updateListener.of(({ transactions, state }) => {
        if (transactions.some((it) => it.docChanged && !it.annotation(fromServer)))
          session.type(notebook, latest.current.cell, state.doc.toString());
      }),
    ];
    const [doc, old] = [latest.current.source, parked.get(key)];
    const state =
      old?.doc === doc
        ? EditorState.fromJSON(old, { extensions }, { history: historyField })
        : EditorState.create({ doc, extensions, selection: { anchor: doc.length } });
    const editor = new EditorView({ state, parent: parent.current ?? undefined });
    session.editors.set(id, (view.current = editor));
    return () => {
      parked.set(key, editor.state.toJSON({ history: historyField }) as { doc: string });
      if (session.editors.get(id) === editor) session.editors.delete(id);
      editor.destroy();
    };
  }, [session, notebook, id, latest, parent, view]);

  useLayoutEffect(() => {
    const extensions = [
      syntaxOf(language),
      cellType === "code" ? [closeBrackets(), assistance(session, notebook, id)] : [],
      // Enter leads into an editor. Tab must not, since it could not lead out again.
      EditorView.contentAttributes.of({ "aria-label": label, tabindex: "-1" }),
    ];
    view.current?.dispatch({ effects: kind.reconfigure(extensions) });
  }, [session, notebook, id, cellType, language, label, view]);

  useLayoutEffect(() => {
    const shown = view.current?.state.doc.toString() ?? source;
    if (shown !== source)
      view.current?.dispatch({
        changes: changeBetween(shown, source),
        annotations: fromServer.of(true),
      });
  }, [source, view]);

  useLayoutEffect(() => {
    const editor = view.current;
    if (!editor || !query) return;
    const found = EditorView.decorations.compute(["doc"], ({ doc }) =>
      Decoration.set(
        matchesIn(doc.toString(), query).map((from) =>
          Decoration.mark({
            class: from === current ? "nb-found nb-found-current" : "nb-found",
          }).range(from, from + query.length),
        ),
      ),
    );
    editor.dispatch({ effects: marks.reconfigure(found) });
    if (current !== undefined && current <= editor.state.doc.length)
      editor.dispatch({ selection: { anchor: current }, scrollIntoView: true });
    return () => editor.dispatch({ effects: marks.reconfigure([]) });
  }, [query, current, view]);

  return <div ref={parent} className="nb-editor" onBlur={() => void session.drafts.flush()} />;
}
