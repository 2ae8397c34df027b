import { python } from "@codemirror/lang-python";
import {
  HighlightStyle,
  Language,
  StreamLanguage,
  defineLanguageFacet,
  syntaxHighlighting,
} from "@codemirror/language";
import { shell } from "@codemirror/legacy-modes/mode/shell";
import type { Extension } from "@codemirror/state";
import { tags } from "@lezer/highlight";
import { parser } from "@lezer/markdown";

const LANGUAGES = new Map<string, Extension>([
  ["python", python()],
  ["bash", StreamLanguage.define(shell)],
  ["markdown", new Language(defineLanguageFacet(), parser)],
]);

const COLOURS = HighlightStyle.define([
  { tag: [tags.keyword, tags.processingInstruction], color: "var(--nb-magenta)" },
  { tag: [tags.string, tags.monospace], color: "var(--nb-green)" },
  { tag: [tags.number, tags.bool, tags.null, tags.atom, tags.escape], color: "var(--nb-yellow)" },
  { tag: tags.comment, color: "var(--dw-muted)", fontStyle: "italic" },
  {
    tag: [
      tags.function(tags.variableName),
      tags.function(tags.propertyName),
      tags.standard(tags.variableName),
      tags.className,
      tags.link,
    ],
    color: "var(--nb-blue)",
  },
  { tag: [tags.heading, tags.strong], fontWeight: "600" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

/** A language that is not known is plain text. */
export function syntaxOf(language: string): Extension {
  return [LANGUAGES.get(language) ?? [], syntaxHighlighting(COLOURS)];
}
