// What the user has typed and the server's copy does not show yet. No event or failure removes it.
import { createStore } from "../../ui/store";
import { type Routes, hasCode, toError } from "../api/routes";
import type { Cell } from "../api/types";
import type { Link } from "./link";

const PAUSE_MS = 300;
const RETRY_MS = 2000;

export interface Draft {
  notebook: string;
  cell: Pick<Cell, "id" | "cellType">;
  source: string;
  /** The server's text that this one replaces. */
  base: Pick<Cell, "source" | "version">;
  /** Why the server did not take it. */
  problem?: Error;
}

export function isConflict(draft?: Draft): boolean {
  return hasCode(draft?.problem, "VERSION_CONFLICT");
}

export class Drafts {
  readonly all = createStore<Draft[]>([]);
  private sending = Promise.resolve();
  private timer?: ReturnType<typeof setTimeout>;

  constructor(
    private readonly routes: Pick<Routes, "post" | "url">,
    private readonly link: Pick<Link, "state" | "reload">,
  ) {
    link.state.subscribe(() => this.prune());
  }

  of(cellId: string, notebook = this.link.state.get()?.notebook?.key): Draft | undefined {
    return this.all.get().find((draft) => draft.notebook === notebook && draft.cell.id === cellId);
  }

  sourceOf(cell: Cell): string {
    return this.of(cell.id)?.source ?? cell.source;
  }

  type(notebook: string, cell: Cell, source: string) {
    const old = this.of(cell.id, notebook);
    this.replace(old, { notebook, cell, base: cell, ...old, source });
    this.flushIn(PAUSE_MS);
  }

  /** It never fails: a draft that was not taken has a `problem` afterwards. */
  flush(): Promise<void> {
    clearTimeout(this.timer);
    return (this.sending = this.sending.then(async () => {
      for (const draft of this.unsent()) await this.send(draft);
      this.prune();
    }));
  }

  /** For a page that is going away, and cannot hear of a conflict. The cell's history keeps the other text. */
  flushBlindly() {
    for (const { notebook, cell, source } of this.unsent()) {
      const body = JSON.stringify({ notebook, cellId: cell.id, source });
      navigator.sendBeacon(this.routes.url("cell/edit"), body);
    }
  }

  /** Settles a conflict in the draft's favour. */
  insist(draft: Draft): Promise<void> {
    this.replace(draft, { ...draft, base: this.cellOf(draft) ?? draft.base, problem: undefined });
    return this.flush();
  }

  discard(draft?: Draft) {
    this.replace(draft);
  }

  private unsent() {
    const isDue = ({ source, base, problem }: Draft) => source !== base.source || problem;
    return this.all.get().filter((draft) => isDue(draft) && !isConflict(draft));
  }

  private flushIn(milliseconds: number) {
    clearTimeout(this.timer);
    this.timer = setTimeout(() => void this.flush(), milliseconds);
  }

  private cellOf(draft: Draft) {
    const notebook = this.link.state.get()?.notebook;
    if (notebook?.key === draft.notebook)
      return notebook.cells.find(({ id }) => id === draft.cell.id);
  }

  private replace(old?: Draft, draft?: Draft) {
    this.all.set([...this.all.get().filter((it) => it !== old), ...(draft ? [draft] : [])]);
  }

  private async send(draft: Draft): Promise<void> {
    const { notebook, cell, source, base } = draft;
    const note = (news: Partial<Draft>) => {
      const now = this.of(cell.id, notebook);
      if (now) this.replace(now, { ...now, problem: undefined, ...news });
    };
    try {
      const body = { notebook, cellId: cell.id, source, expectedVersion: base.version };
      const { version } = await this.routes.post<Pick<Cell, "version">>("cell/edit", body);
      note({ base: { source, version } });
    } catch (error) {
      if (hasCode(error, "VERSION_CONFLICT")) {
        // Only the cell's type may have changed, or the answer to this very text was lost.
        await this.link.reload();
        const theirs = this.cellOf(draft);
        if (theirs?.source === source) {
          note({ base: theirs });
          return;
        }
        if (theirs?.source === base.source && theirs.version !== base.version)
          return this.send({ ...draft, base: theirs });
      } else if (this.cellOf(draft)) {
        this.flushIn(RETRY_MS);
      }
      note({ problem: toError(error) });
    }
  }

  /** Waits its turn, since a draft that is on its way may only seem to equal the server's text. */
  private prune() {
    if (this.all.get().length === 0) return;
    this.sending = this.sending.then(() => {
      const isNeeded = (draft: Draft) =>
        draft.problem ??
        (draft.source !== draft.base.source ||
          (this.cellOf(draft)?.version ?? Infinity) < draft.base.version);
      if (!this.all.get().every(isNeeded)) this.all.set(this.all.get().filter(isNeeded));
    });
  }
}
