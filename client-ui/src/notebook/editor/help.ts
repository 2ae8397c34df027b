// The kernel's help on the name at the cursor.
import { Facet } from "@codemirror/state";
import { EditorView, showTooltip } from "@codemirror/view";
import Anser from "anser";
import { passing, watchPlace } from "./passing";

/** Gives nothing for a name that the kernel does not know. */
type Inspect = (code: string, cursorPos: number) => Promise<string>;

const inspector = Facet.define<Inspect>();

const help = passing((field) =>
  showTooltip.from(
    field,
    (shown) =>
      shown && {
        pos: shown.at,
        create: () => ({
          dom: Object.assign(document.createElement("pre"), {
            className: "nb-help",
            textContent: Anser.ansiToText(shown.text),
            onmousedown: (event: Event) => event.preventDefault(),
          }),
        }),
      },
  ),
);

export const closeHelp = help.hide;

/** Says whether this editor has a kernel to ask. */
export async function showHelp(editor: EditorView): Promise<boolean> {
  const { state } = editor;
  const [[inspect], fits] = [state.facet(inspector), watchPlace(editor)];
  const text = await inspect?.(state.doc.toString(), state.selection.main.head);
  if (text && fits()) help.show(editor, text);
  return !!inspect;
}

export function kernelHelp(inspect: Inspect) {
  const closing = EditorView.domEventObservers({ blur: (_, editor) => help.hide(editor) });
  return [help.field, inspector.of(inspect), closing];
}
