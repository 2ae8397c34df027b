// The headings and definitions in a cell.
import type { Cell } from "../api/types";

export interface Entry {
  kind: "heading" | "function" | "class";
  /** A heading's, from 1. A definition's is 1, or 2 if it is indented. */
  level: number;
  text: string;
}

function headings(source: string): Entry[] {
  const entries: Entry[] = [];
  let fence: string | undefined;
  for (const line of source.split("\n")) {
    const marks = /^ {0,3}(`{3,}|~{3,})/.exec(line)?.[1];
    const [, hashes, text] = /^ {0,3}(#{1,6})\s+(\S.*)/.exec(line) ?? [];
    if (fence) fence = marks?.startsWith(fence) ? undefined : fence;
    else if (marks) fence = marks;
    else if (hashes && text) {
      const plain = text.trimEnd().replace(/\s#+$|[*`]/g, "");
      entries.push({ kind: "heading", level: hashes.length, text: plain.trim() });
    }
  }
  return entries;
}

function definitions(source: string): Entry[] {
  const code = source.replace(/("""|''')[^]*?\1/g, "");
  return [...code.matchAll(/^([ \t]*)(?:async +)?(def|class) +([\p{L}\p{N}_]+)/gmu)].map(
    ([, indent, word, text = ""]) => ({
      kind: word === "class" ? "class" : "function",
      level: indent ? 2 : 1,
      text,
    }),
  );
}

const known = new WeakMap<Cell, Entry[]>();

export function entriesOf(cell: Cell): Entry[] {
  const read = { markdown: headings, code: definitions, raw: undefined, bash: undefined };
  const entries = known.get(cell) ?? read[cell.cellType]?.(cell.source) ?? [];
  known.set(cell, entries);
  return entries;
}
