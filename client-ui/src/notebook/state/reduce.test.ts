import { expect, test } from "vitest";
import type { Event, State } from "../api/types";
import { cell, stateWith } from "./examples";
import { needsSnapshot, reduce } from "./reduce";

const event = (fields: object, seq = 1) =>
  ({ seq, at: 0, key: "k", cellId: "a", ...fields }) as Event;

function cellsAfter(state: State, ...events: object[]) {
  return events.reduce<State>((now, it, at) => reduce(now, event(it, at + 1)), state).notebook
    ?.cells;
}

const print = (outId: number, text: string, erase = 0) => ({
  ev: "stream.append",
  outId,
  name: "stdout",
  text,
  erase,
});
const update = (op: string, more?: object) => ({
  ev: "nb.updated",
  revision: 1,
  deleted: [],
  op,
  ...more,
});

test("a run's prints join their block, and erase its end", () => {
  expect(
    cellsAfter(
      stateWith(cell("a", { stale: true })),
      { ev: "cell.queued" },
      { ev: "cell.started", execCount: 3 },
      print(1, "one\n10%"),
      print(1, "99%", 3),
      print(2, "two"),
      { ev: "cell.done", status: "ok", execCount: 3, durationMs: 8 },
    ),
  ).toEqual([
    cell("a", {
      status: "ok",
      execCount: 3,
      durationMs: 8,
      outputs: [
        { outId: 1, type: "stream", name: "stdout", text: "one\n99%" },
        { outId: 2, type: "stream", name: "stdout", text: "two" },
      ],
    }),
  ]);
});

test("an update replaces its display in place", () => {
  const show = (ev: string, text: string) => ({
    ev,
    outId: 1,
    data: { "text/plain": text },
    metadata: {},
  });
  const cells = cellsAfter(
    stateWith(cell("a")),
    show("display.data", "old"),
    print(2, "x"),
    show("display.update", "new"),
  );
  expect(cells?.[0]?.outputs).toMatchObject([
    { type: "display", data: { "text/plain": "new" } },
    { text: "x" },
  ]);
});

test("cells are added, moved and deleted", () => {
  const cells = cellsAfter(
    stateWith(cell("a"), cell("b"), cell("c")),
    update("add", { index: 1, cell: cell("d") }),
    update("move", { index: 3 }),
    update("delete", { cellId: "b" }),
  );
  expect(cells?.map(({ id }) => id)).toEqual(["d", "c", "a"]);
});

test("an edit keeps the outputs, and the other cells keep their identity", () => {
  const [other, edited] = [cell("b"), cell("a", { source: "new", version: 2, stale: true })];
  const cells = cellsAfter(
    stateWith(cell("a"), other),
    print(1, "x"),
    update("edit", { cell: edited }),
  );
  expect(cells?.[0]).toMatchObject({
    source: "new",
    version: 2,
    stale: true,
    outputs: [{ text: "x" }],
  });
  expect(cells?.[1]).toBe(other);
});

test("an event that the snapshot holds already, or of another tab, changes no cell", () => {
  const state = { ...stateWith(cell("a")), seq: 5 };
  expect(reduce(state, event(print(1, "x"), 5))).toBe(state);
  expect(reduce(state, event({ ...print(1, "x"), key: "other" }, 6))).toEqual({ ...state, seq: 6 });
});

test("another active tab and a reload of this one need a snapshot", () => {
  const events = [
    { ev: "tabs.updated", active: "other" },
    { ev: "tabs.updated", active: "k" },
    update("reload"),
    update("reload", { key: "other" }),
  ];
  expect(events.map((it) => needsSnapshot(stateWith(), event(it)))).toEqual([
    true,
    false,
    true,
    false,
  ]);
});
