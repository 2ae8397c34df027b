// Large, so it is loaded on demand.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { json } from "@codemirror/lang-json";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { useEffect, useRef } from "react";
import { useLatest } from "./hooks";

const COLOURS = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--dw-muted)" },
  { tag: [tags.number, tags.bool, tags.null], color: "var(--dw-accent)" },
]);

interface JsonEditorProps {
  label: string;
  /** The text that it starts with. */
  initial: string;
  /** Without it the text is read-only. */
  onChange?: (text: string) => void;
}

export default function JsonEditor({ label, initial, onChange }: JsonEditorProps) {
  const parent = useRef<HTMLDivElement>(null);
  const latest = useLatest({ label, initial, onChange });
  useEffect(() => {
    const { label, initial, onChange } = latest.current;
    const view = new EditorView({
      doc: initial,
      parent: parent.current ?? undefined,
      extensions: [
        json(),
        history(),
        lineNumbers(),
        syntaxHighlighting(COLOURS),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorState.readOnly.of(!onChange),
        EditorView.lineWrapping,
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, state }) => {
          if (docChanged) latest.current.onChange?.(state.doc.toString());
        }),
      ],
    });
    return () => view.destroy();
  }, [latest]);
  return <div ref={parent} className="dw-code" />;
}
