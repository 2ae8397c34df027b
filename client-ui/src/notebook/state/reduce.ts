// Applies the server's events to its last snapshot. Cells that did not change keep their identity.
import type { Cell, Event, Notebook, Output, State } from "../api/types";

type Update = Extract<Event, { ev: "nb.updated" }>;

/** Whether only a new snapshot can tell what the event did. */
export function needsSnapshot(state: State, event: Event): boolean {
  if (event.ev === "tabs.updated") return event.active !== state.active;
  return event.ev === "nb.updated" && event.op === "reload" && event.key === state.notebook?.key;
}

export function reduce(state: State, event: Event): State {
  if (event.seq <= state.seq) return state;
  const next = { ...state, seq: event.seq };
  if (event.ev === "tabs.updated") return { ...next, tabs: event.tabs };
  if (!state.notebook || state.notebook.key !== event.key) return next;
  return { ...next, notebook: reduceNotebook(state.notebook, event) };
}

function reduceNotebook(notebook: Notebook, event: Event): Notebook {
  switch (event.ev) {
    case "tabs.updated":
      return notebook;
    case "kernel.state":
      return { ...notebook, kernel: event.kernel };
    case "input.request": {
      const { cellId, prompt, password } = event;
      return { ...notebook, input: { cellId, prompt, password } };
    }
    case "input.done":
      return { ...notebook, input: null };
    case "nb.updated": {
      const { revision, deleted } = event;
      return { ...notebook, revision, deleted, cells: rearrange(notebook.cells, event) };
    }
    default:
      return {
        ...notebook,
        cells: change(notebook.cells, event.cellId, (cell) => reduceCell(cell, event)),
      };
  }
}

function change(cells: Cell[], id: string, how: (cell: Cell) => Partial<Cell>): Cell[] {
  const at = cells.findIndex((cell) => cell.id === id);
  const cell = cells[at];
  return cell ? cells.with(at, { ...cell, ...how(cell) }) : cells;
}

function rearrange(cells: Cell[], { op, cell, cellId, index }: Update): Cell[] {
  const others = () => cells.filter(({ id }) => id !== cellId);
  if (op === "delete") return others();
  if (op === "add" && cell) return cells.toSpliced(index ?? cells.length, 0, cell);
  if (op === "move")
    return others().toSpliced(index ?? 0, 0, ...cells.filter(({ id }) => id === cellId));
  if (op === "edit" && cell) return change(cells, cell.id, ({ outputs }) => ({ ...cell, outputs }));
  return cells;
}

function reduceCell({ outputs }: Cell, event: Event): Partial<Cell> {
  const find = (id: number) => outputs.findLast(({ outId }) => outId === id);
  const put = (output: Output) => {
    const old = find(output.outId);
    return { outputs: old ? outputs.with(outputs.indexOf(old), output) : [...outputs, output] };
  };
  switch (event.ev) {
    case "cell.queued":
      return { status: "queued" };
    case "cell.started":
      return { status: "running", execCount: event.execCount, durationMs: null, stale: false };
    case "cell.done":
      return { status: event.status, execCount: event.execCount, durationMs: event.durationMs };
    case "output.clear":
      return { outputs: [] };
    case "stream.append": {
      const { outId, name, text, erase } = event;
      const old = find(outId);
      const before = old?.type === "stream" ? old.text : "";
      return put({
        outId,
        type: "stream",
        name,
        text: (erase ? before.slice(0, -erase) : before) + text,
      });
    }
    case "display.data":
    case "display.update":
    case "exec.result": {
      const { outId, data, metadata } = event;
      const isResult = event.ev === "exec.result" || find(outId)?.type === "result";
      return put({ outId, type: isResult ? "result" : "display", data, metadata });
    }
    case "error": {
      const { outId, ename, evalue, traceback } = event;
      return put({ outId, type: "error", ename, evalue, traceback });
    }
    default:
      return {};
  }
}
