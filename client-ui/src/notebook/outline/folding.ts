// A heading's cell folds all up to the next heading of its level or higher.
import type { Cell } from "../api/types";
import { entriesOf } from "./entries";

type Folded = ReadonlySet<string>;

/** That of its highest heading. Infinite without one. */
export function levelOf(cell: Cell): number {
  if (cell.cellType !== "markdown") return Infinity;
  return Math.min(...entriesOf(cell).map(({ level }) => level));
}

function hiddenBy(cells: Cell[], at: number, folded: Folded): number {
  const cell = cells[at];
  if (!cell || !folded.has(cell.id) || levelOf(cell) === Infinity) return 0;
  const end = cells.findIndex((other, index) => index > at && levelOf(other) <= levelOf(cell));
  return (end < 0 ? cells.length : end) - at - 1;
}

/** The cells in sight, each with its index and the number that it hides. */
export function rowsOf(cells: Cell[], folded: Folded) {
  const rows: { cell: Cell; at: number; hidden: number }[] = [];
  let next = 0;
  for (const [at, cell] of cells.entries()) {
    if (at < next) continue;
    const hidden = hiddenBy(cells, at, folded);
    rows.push({ cell, at, hidden });
    next = at + hidden + 1;
  }
  return rows;
}

/** Without the folds that hide this cell. */
export function unfoldedFor(cells: Cell[], folded: Folded, cellId: string): Folded {
  const target = cells.findIndex(({ id }) => id === cellId);
  const hiding = cells.filter((_, at) => at < target && target <= at + hiddenBy(cells, at, folded));
  if (hiding.length === 0) return folded;
  return new Set([...folded].filter((id) => !hiding.some((cell) => cell.id === id)));
}
