// For the tests.
import type { Cell, State } from "../api/types";

export function cell(id: string, more: Partial<Cell> = {}): Cell {
  const unrun = { status: "idle", execCount: null, durationMs: null, stale: false } as const;
  return {
    id,
    cellType: "code",
    source: "",
    version: 1,
    attachments: null,
    outputs: [],
    ...unrun,
    ...more,
  };
}

export function stateWith(...cells: Cell[]): State {
  const kernel = { state: "off", id: null, name: null, python: null, message: null } as const;
  const notebook = {
    key: "k",
    revision: 0,
    language: "python",
    cwd: "/",
    kernel,
    input: null,
    cells,
    deleted: [],
  };
  return { seq: 0, sid: "default", workspace: null, active: "k", tabs: [], notebook };
}
