// What the panel remembers beside the server's state.
import type { Cell, Tab } from "../api/types";

export type Question =
  | { kind: "open" | "saveAs" | "overwrite" | "directory" | "variables" | "diagnostics" | "keys" }
  | { kind: "history"; cellId: string }
  | { kind: "close"; tab: Tab };

export interface View {
  selected?: string;
  /** The other end of a selection of several cells. */
  anchor?: string;
  isEditing?: boolean;
  folded: ReadonlySet<string>;
  /** A cell to bring into sight. It takes this away once it has done so. */
  wanted?: { cellId: string; then: "focus" | "flash" | "rest"; block?: ScrollLogicalPosition };
  hasOutline?: boolean;
  /** Present while the find bar is open. */
  find?: { query: string; cellId?: string; from?: number };
  ai?: { cellId: string; mode?: "fix" | "explain" };
  question?: Question;
  error?: Error;
  /** The kernel did not answer an interrupt. */
  isStuck?: boolean;
}

/** Without a selection, the first cell stands in. */
export function selectionOf(
  cells: Cell[],
  { selected, anchor }: Pick<View, "selected" | "anchor">,
) {
  const indexOf = (wanted?: string) => cells.findIndex(({ id }) => id === wanted);
  const at = Math.max(0, indexOf(selected));
  const other = indexOf(anchor) < 0 ? at : indexOf(anchor);
  return { at, from: Math.min(at, other), to: Math.max(at, other) + 1 };
}
