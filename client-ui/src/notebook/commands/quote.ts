import type { Cell } from "../api/types";

interface Quoted {
  place: string;
  cell: Pick<Cell, "id" | "cellType" | "source">;
  number: number;
  language: string;
  /** The whole cell is quoted if this is empty. */
  range?: { from: number; to: number };
  instruction?: string;
}

/** A cell, with all that the agent needs to find it. */
export function quote({ place, cell, number, language, range, instruction = "" }: Quoted): string {
  const { from, to } = range && range.from < range.to ? range : { from: 0, to: cell.source.length };
  const lineAt = (offset: number) => cell.source.slice(0, offset).split("\n").length;
  const code = cell.source.slice(from, to).trimEnd();
  const longest = Math.max(2, ...(code.match(/`+/g) ?? []).map(({ length }) => length));
  const fence = "`".repeat(longest + 1);
  return [
    `${place}, cell ${number} (id ${cell.id}), lines ${lineAt(from)}-${lineAt(from + code.length)}:`,
    fence + (cell.cellType === "code" ? language : cell.cellType),
    code,
    fence,
    instruction,
  ].join("\n");
}
