// The plugin's events, and the queries that they keep fresh.

import { type Outdated, followEvents } from "../../ui/live";
import { createStore } from "../../ui/store";
import { PREFIX } from "./routes";
import type { Event as News } from "./types";

/** The queries that each kind of event outdates. */
const OUTDATED: Record<News["kind"], Outdated> = {
  reset: "all",
  server: ["connection", "canvases", "jobs", "loadArea", "check"],
  queue: ["jobs", "job"],
  jobs: ["jobs", "job"],
  run: ["jobs", "job"],
  assets: ["assets", "loadArea"],
  library: ["library", "canvases", "pack", "check"],
  loadarea: ["loadArea", "check"],
  pack: ["pack"],
  progress: [],
  preview: [],
};

export const progress = createStore<Extract<News, { kind: "progress" }> | undefined>(undefined);
export const preview = createStore<Extract<News, { kind: "preview" }> | undefined>(undefined);

let isServerConnected: boolean | undefined;

/** A query whose key starts with a name in `OUTDATED`. */
export const useLiveQuery = followEvents(
  `${PREFIX}/events`,
  Object.keys(OUTDATED),
  (news: News) => {
    if (news.kind === "progress") progress.set(news);
    if (news.kind === "preview") preview.set(news);
    if (news.kind === "server") {
      if (news.connected === isServerConnected) return [];
      isServerConnected = news.connected;
    }
    return OUTDATED[news.kind];
  },
);
