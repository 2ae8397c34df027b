// One conversation's notebooks. It outlives the panel, which DSH takes away and puts back at will.
import type { EditorView } from "@codemirror/view";
import { createStore } from "../../ui/store";
import { Routes, toError } from "../api/routes";
import type { Cell, Event } from "../api/types";
import { unfoldedFor } from "../outline/folding";
import { Drafts } from "./drafts";
import { Link } from "./link";
import { type View, selectionOf } from "./view";

export type NewCell = Pick<Cell, "cellType" | "source">;

/** For this long after a key, the agent's edits do not scroll the user's cell away. */
const TYPING_MS = 2000;

export class Session {
  readonly link: Link;
  readonly drafts: Drafts;
  readonly view = createStore<View>({ folded: new Set() });
  /** The editors that are mounted, by cell. */
  readonly editors = new Map<string, EditorView>();
  /** Set while a new cell is on its way. It tells whether the cell came. */
  adding?: Promise<boolean>;
  private requests: Promise<unknown> = Promise.resolve();
  private typedAt = -Infinity;

  constructor(readonly routes: Routes) {
    this.link = new Link(routes, (event) => this.hear(event));
    this.drafts = new Drafts(routes, this.link);
    this.keepViewPerTab();
    addEventListener("pagehide", () => this.drafts.flushBlindly());
    addEventListener("beforeunload", (event) => {
      if (this.drafts.all.get().some(({ problem }) => problem)) event.preventDefault();
    });
  }

  get notebook() {
    return this.link.state.get()?.notebook ?? undefined;
  }

  get tab() {
    return this.link.state.get()?.tabs.find(({ key }) => key === this.notebook?.key);
  }

  get cells(): Cell[] {
    return this.notebook?.cells ?? [];
  }

  get selection() {
    const { at, from, to } = selectionOf(this.cells, this.view.get());
    return { at, from, to, cell: this.cells[at], cells: this.cells.slice(from, to) };
  }

  get isTyping() {
    return performance.now() - this.typedAt < TYPING_MS;
  }

  show(change: Partial<View>) {
    this.view.set({ ...this.view.get(), ...change });
  }

  /** Unfolds whatever hides the cell. */
  reveal(cellId: string, then: "focus" | "flash" | "rest", more?: Partial<View>) {
    const folded = unfoldedFor(this.cells, this.view.get().folded, cellId);
    this.show({ folded, wanted: { cellId, then }, ...more });
  }

  select(cellId: string | undefined, { isEditing, anchor }: Partial<View> = {}) {
    if (cellId) this.reveal(cellId, "focus", { selected: cellId, isEditing, anchor });
  }

  type(notebook: string, cell: Cell, source: string) {
    this.typedAt = performance.now();
    this.drafts.type(notebook, cell, source);
  }

  /** Does something for the user, and shows why if it fails. */
  attempt(action: () => unknown) {
    if (this.view.get().error) this.show({ error: undefined });
    (async () => await action())().catch((error: unknown) => this.show({ error: toError(error) }));
  }

  /** Requests go in order, each after all that was typed, to the tab that is shown now. */
  send<T>(route: string, body: object = {}, check?: () => void): Promise<T> {
    const notebook = this.notebook?.key;
    const sent = this.requests.then(async () => {
      await this.drafts.flush();
      check?.();
      const answer = await this.routes.post<T>(route, { notebook, ...body });
      if (!this.link.isLive.get()) await this.link.reload();
      return answer;
    });
    this.requests = Promise.allSettled([sent]);
    return sent;
  }

  /** Like `send`, for a request that must not act on older text than the user sees. */
  commit<T>(route: string, body: { cellId?: string; [field: string]: unknown } = {}): Promise<T> {
    return this.send(route, body, () => {
      for (const { notebook, cell, problem } of this.drafts.all.get()) {
        const isMeant = notebook === this.notebook?.key && (body.cellId ?? cell.id) === cell.id;
        if (problem && isMeant) throw problem;
      }
    });
  }

  /** Selects the cell that a request makes, once it is there. */
  selectNew(made: Promise<string | undefined>, isEditing = false): Promise<void> {
    const prompt = this.notebook?.input?.cellId;
    const selected = made.then(async (cellId) => {
      await this.link.until(() => this.cells.some(({ id }) => id === cellId));
      // A prompt that has appeared meanwhile keeps the focus.
      if ((this.notebook?.input?.cellId ?? prompt) === prompt) this.select(cellId, { isEditing });
    });
    this.adding = selected
      .then(
        () => true,
        () => false,
      )
      .finally(() => (this.adding = undefined));
    return selected;
  }

  add(cells: NewCell[], index: number, isEditing = false): Promise<void> {
    const sent = this.send<{ cells: Pick<Cell, "id">[] }>("cell/add", { cells, index });
    return this.selectNew(
      sent.then((added) => added.cells.at(-1)?.id),
      isEditing,
    );
  }

  private hear(event: Event) {
    if (event.key !== this.notebook?.key) return;
    if (event.ev === "kernel.state" && event.kernel.state !== "busy" && this.view.get().isStuck)
      this.show({ isStuck: false });
    if (event.ev === "input.request") this.reveal(event.cellId, "rest");
    if (event.ev === "nb.updated" && event.source === "agent" && event.op !== "delete") {
      const cellId = event.cellId ?? event.cell?.id;
      if (cellId) this.reveal(cellId, "flash");
    }
  }

  private keepViewPerTab() {
    const views = new Map<string | undefined, View>();
    let key: string | undefined;
    this.link.state.subscribe(() => {
      if (key === this.notebook?.key) return;
      const { question, error, hasOutline } = this.view.get();
      views.set(key, this.view.get());
      key = this.notebook?.key;
      const { selected, folded = new Set<string>() } = views.get(key) ?? {};
      const wanted = selected ? ({ cellId: selected, then: "rest" } as const) : undefined;
      this.view.set({ question, error, hasOutline, selected, folded, wanted });
    });
  }
}

const sessions = new Map<string | undefined, Session>();

export function sessionOf(conversation?: string): Session {
  const session = sessions.get(conversation) ?? new Session(new Routes(conversation));
  sessions.set(conversation, session);
  return session;
}
