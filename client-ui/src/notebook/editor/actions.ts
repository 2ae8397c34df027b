// What the panel's keys do inside an editor.
import { acceptCompletion, closeCompletion, startCompletion } from "@codemirror/autocomplete";
import {
  deleteCharBackward,
  indentLess,
  indentMore,
  insertNewlineAndIndent,
} from "@codemirror/commands";
import type { EditorView } from "@codemirror/view";
import type { Press } from "../commands/keys";
import { acceptGhost, dismissGhost } from "./ghost";
import { closeHelp, showHelp } from "./help";

function followsCode({ state }: EditorView): boolean {
  const { empty, head } = state.selection.main;
  return empty && state.sliceDoc(state.doc.lineAt(head).from, head).trim() !== "";
}

export function completeOrIndent(editor: EditorView) {
  if (acceptGhost(editor) || acceptCompletion(editor)) return;
  if (!(followsCode(editor) && startCompletion(editor))) indentMore(editor);
}

export async function inspectOrOutdent(editor: EditorView) {
  if (!(followsCode(editor) && (await showHelp(editor)))) indentLess(editor);
}

/** Says whether there was anything to put away. */
export function dismiss(editor: EditorView): boolean {
  return dismissGhost(editor) || closeCompletion(editor) || closeHelp(editor);
}

/** Does what a key would have done, had the editor been there in time. */
export function typeInto(editor: EditorView, { key, ctrlKey, metaKey }: Press) {
  if (key === "Enter") insertNewlineAndIndent(editor);
  else if (key === "Backspace") deleteCharBackward(editor);
  else if (key.length === 1 && !ctrlKey && !metaKey)
    editor.dispatch(editor.state.replaceSelection(key), { userEvent: "input.type" });
}
