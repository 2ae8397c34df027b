// Keeps a copy of the server's state: a snapshot, and then its events, a frame's worth at a time.
import { replaceEqualDeep } from "@tanstack/react-query";
import { createStore } from "../../ui/store";
import { type Routes, toError } from "../api/routes";
import type { Event, State } from "../api/types";
import { needsSnapshot, reduce } from "./reduce";

const POLL_MS = 2000;
/** How long an event that is due may take before a snapshot is fetched instead. */
const PATIENCE_MS = 500;

export class Link {
  readonly state = createStore<State | undefined>(undefined);
  readonly isLive = createStore(false);
  /** Why the last snapshot did not come. */
  readonly error = createStore<Error | null>(null);
  private source?: EventSource;
  private events: Event[] = [];
  private loading = Promise.resolve();
  private loads = 0;
  private watchers = 0;
  private retry?: number;

  constructor(
    private readonly routes: Routes,
    private readonly hear: (event: Event) => void,
  ) {}

  watch(): () => void {
    if (this.watchers++ === 0) {
      document.addEventListener("visibilitychange", this.reconnect);
      this.reconnect();
    }
    return () => {
      if (--this.watchers > 0) return;
      document.removeEventListener("visibilitychange", this.reconnect);
      this.disconnect();
    };
  }

  /** Events wait meanwhile, so that a snapshot never replaces anything newer than itself. */
  reload(): Promise<void> {
    this.loads++;
    return (this.loading = this.loading.then(async () => {
      try {
        const state = await this.routes.get("state");
        this.state.set(replaceEqualDeep(this.state.get(), state));
        this.error.set(null);
        if (!this.source && this.isWanted) this.connect(state.seq);
      } catch (error) {
        this.error.set(toError(error));
        this.retryLater();
      }
      this.loads--;
      this.apply();
    }));
  }

  /** Waits for the copy to show what a request has done. */
  until(isShown: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const finish = () => {
        stop();
        clearTimeout(timer);
        resolve();
      };
      const stop = this.state.subscribe(() => isShown() && finish());
      const timer = setTimeout(() => void this.reload().then(finish), PATIENCE_MS);
      if (isShown()) finish();
    });
  }

  /** A browser has only six connections to a host, so a hidden page gives its own up. */
  private get isWanted() {
    return this.watchers > 0 && !document.hidden;
  }

  private readonly reconnect = () => {
    this.disconnect();
    if (this.isWanted) void this.reload();
  };

  private connect(after: number) {
    clearTimeout(this.retry);
    this.source = new EventSource(this.routes.url("events", { after }));
    this.source.addEventListener("hello", () => this.isLive.set(true));
    this.source.addEventListener("resync", this.reconnect);
    this.source.addEventListener("nb", ({ data }: MessageEvent<string>) => {
      if (this.events.push(JSON.parse(data) as Event) === 1)
        requestAnimationFrame(() => this.apply());
    });
    this.source.onerror = () => this.retryLater();
  }

  private disconnect() {
    clearTimeout(this.retry);
    this.source?.close();
    this.source = undefined;
    this.events = [];
    this.isLive.set(false);
  }

  /** Each attempt begins with a snapshot, so a stream that keeps failing amounts to polling. */
  private retryLater() {
    this.disconnect();
    this.retry = window.setTimeout(this.reconnect, POLL_MS);
  }

  private apply() {
    let state = this.state.get();
    if (!state || this.loads > 0) return;
    const events = this.events.splice(0);
    for (const [at, event] of events.entries()) {
      if (event.seq > state.seq && needsSnapshot(state, event)) {
        this.events = events.splice(at);
        void this.reload();
        break;
      }
      state = reduce(state, event);
    }
    this.state.set(state);
    events.forEach(this.hear);
  }
}
