import { beforeEach, expect, test, vi } from "vitest";
import { Refused, Unreachable } from "../../ui/http";
import { createStore } from "../../ui/store";
import type { State } from "../api/types";
import { Drafts, isConflict } from "./drafts";
import { cell, stateWith } from "./examples";

/** A server with one cell, whose events come only on `reload`. */
function setUp() {
  const server = { cell: cell("a", { source: "old" }), isDown: false, edits: 0 };
  const state = createStore<State | undefined>(stateWith(server.cell));
  const reload = () => Promise.resolve().then(() => state.set(stateWith(server.cell)));
  async function post<T>(_: string, body: { source?: string; expectedVersion?: number } = {}) {
    await Promise.resolve();
    if (server.isDown) throw new Unreachable("down");
    if (body.expectedVersion !== server.cell.version) throw new Refused("no", "VERSION_CONFLICT");
    server.cell = cell("a", { source: body.source, version: server.cell.version + 1 });
    server.edits++;
    return server.cell as T;
  }
  const drafts = new Drafts({ post, url: String }, { state, reload });
  const copy = () => state.get()?.notebook?.cells[0] ?? cell("a");
  const type = (text: string) => drafts.type("k", copy(), text);
  return { server, drafts, reload, type, shown: () => drafts.sourceOf(copy()) };
}

const pause = () => vi.advanceTimersByTimeAsync(3000);

beforeEach(() => void vi.useFakeTimers());

test("typing is sent once after a pause, and shown until the copy has it", async () => {
  const { server, drafts, reload, type, shown } = setUp();
  ["n", "ne", "new"].forEach(type);
  await pause();
  expect([server.edits, server.cell.source, shown()]).toEqual([1, "new", "new"]);
  await reload().then(pause);
  expect([drafts.all.get(), shown()]).toEqual([[], "new"]);
});

test("an undo while an edit is on its way is sent too", async () => {
  const { server, drafts, reload, type, shown } = setUp();
  type("new");
  void drafts.flush();
  await Promise.resolve();
  type("old");
  await reload().then(pause);
  expect([server.edits, server.cell.source, shown()]).toEqual([2, "old", "old"]);
});

test("typing outlasts a server that is down", async () => {
  const { server, type, shown } = setUp();
  server.isDown = true;
  type("new");
  await pause();
  expect(shown()).toBe("new");
  server.isDown = false;
  await pause();
  expect(server.cell.source).toBe("new");
});

test("another's edit is a conflict, in which neither text is lost", async () => {
  const { server, drafts, type, shown } = setUp();
  type("mine");
  server.cell = cell("a", { source: "theirs", version: 2 });
  await pause();
  expect([isConflict(drafts.of("a")), shown(), server.cell.source]).toEqual([
    true,
    "mine",
    "theirs",
  ]);
  await Promise.all(drafts.all.get().map((draft) => drafts.insist(draft)));
  expect(server.cell.source).toBe("mine");
});

test("a new version with the same text is no conflict", async () => {
  const { server, type } = setUp();
  type("mine");
  server.cell = cell("a", { source: "old", cellType: "raw", version: 2 });
  await pause();
  expect(server.cell.source).toBe("mine");
});
