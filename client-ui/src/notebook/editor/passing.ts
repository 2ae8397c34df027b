import { type Extension, StateEffect, StateField } from "@codemirror/state";
import type { EditorView } from "@codemirror/view";

/** Something that an editor shows at the cursor until the text or the cursor changes. */
export function passing(show: (field: StateField<Passing | null>) => Extension) {
  const put = StateEffect.define<Passing | null>();
  const field = StateField.define<Passing | null>({
    create: () => null,
    update(value, { effects, docChanged, selection }) {
      const effect = effects.find((it) => it.is(put));
      if (effect) return effect.value;
      return docChanged || selection ? null : value;
    },
    provide: show,
  });
  return {
    field,
    show(editor: EditorView, text: string) {
      editor.dispatch({ effects: put.of({ at: editor.state.selection.main.head, text }) });
    },
    /** Says whether it was shown. */
    hide: (editor: EditorView): boolean => {
      if (!editor.state.field(field, false)) return false;
      editor.dispatch({ effects: put.of(null) });
      return true;
    },
  };
}

export interface Passing {
  at: number;
  text: string;
}

/** Whether an answer still fits the editor that asked for it. */
export function watchPlace(editor: EditorView): () => boolean {
  const { doc, selection } = editor.state;
  return () => editor.hasFocus && editor.state.doc === doc && editor.state.selection.eq(selection);
}
