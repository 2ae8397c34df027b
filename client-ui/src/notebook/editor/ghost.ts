// The model's suggestion, shown after the cursor. It is no part of the text until it is accepted.
import type { Extension } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, WidgetType } from "@codemirror/view";
import { passing, watchPlace } from "./passing";

const IDLE_MS = 550;

export type Suggest = (prefix: string, suffix: string, signal: AbortSignal) => Promise<string>;

class Ghost extends WidgetType {
  constructor(readonly text: string) {
    super();
  }

  toDOM() {
    const span = document.createElement("span");
    return Object.assign(span, { className: "nb-ghost", textContent: this.text });
  }
}

const ghost = passing((field) =>
  EditorView.decorations.from(field, (shown) =>
    Decoration.set(
      shown ? Decoration.widget({ widget: new Ghost(shown.text), side: 1 }).range(shown.at) : [],
    ),
  ),
);

export const dismissGhost = ghost.hide;

export function acceptGhost(editor: EditorView): boolean {
  const shown = editor.state.field(ghost.field, false);
  if (shown) editor.dispatch(editor.state.replaceSelection(shown.text));
  return !!shown;
}

export function ghostText(suggest: Suggest): Extension {
  const asker = ViewPlugin.define((editor) => {
    let [timer, asking] = [0, new AbortController()];
    const stop = () => {
      clearTimeout(timer);
      asking.abort();
    };
    const ask = async () => {
      const { doc, selection } = editor.state;
      const { head, empty } = selection.main;
      if (!empty || head === 0 || head !== doc.lineAt(head).to) return;
      const fits = watchPlace(editor);
      asking = new AbortController();
      const text = await suggest(doc.sliceString(0, head), doc.sliceString(head), asking.signal);
      if (text && fits()) ghost.show(editor, text);
    };
    return {
      update({ docChanged, selectionSet, transactions }) {
        if (docChanged || selectionSet) stop();
        if (transactions.some((it) => it.isUserEvent("input")))
          timer = window.setTimeout(() => void ask(), IDLE_MS);
      },
      destroy: stop,
    };
  });
  return [ghost.field, asker, EditorView.domEventObservers({ blur: (_, it) => ghost.hide(it) })];
}
