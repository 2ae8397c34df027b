// One event stream for all parts of the client. It keeps their queries fresh, so none polls while it is open.

import { type UseQueryOptions, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { withQuery } from "../../ui/http";
import { createStore, useStore } from "../../ui/store";
import { queries } from "../../ui/Surface";
import { PREFIX } from "./routes";
import type { Event as News } from "./types";

const POLL_MS = 3000;
/** Events come in bursts, and one reload serves a whole burst. */
const GATHER_MS = 40;

/** The queries that each kind of event outdates. */
const OUTDATED: Record<News["kind"], string[] | "all"> = {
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

const isOpen = createStore(false);
export const progress = createStore<Extract<News, { kind: "progress" }> | undefined>(undefined);
export const preview = createStore<Extract<News, { kind: "preview" }> | undefined>(undefined);

let source: EventSource | undefined;
let lastId: string | undefined;
let isServerConnected: boolean | undefined;
let listeners = 0;
let reopening: number | undefined;
const outdated = new Set<string>();

function outdate(keys: string[] | "all") {
  if (keys === "all") return void queries.invalidateQueries();
  if (keys.length && !outdated.size) {
    setTimeout(() => {
      outdated.forEach((key) => void queries.invalidateQueries({ queryKey: [key] }));
      outdated.clear();
    }, GATHER_MS);
  }
  keys.forEach((key) => outdated.add(key));
}

function hear(message: MessageEvent<string>) {
  const news = JSON.parse(message.data) as News;
  lastId = message.lastEventId;
  if (news.kind === "progress") progress.set(news);
  if (news.kind === "preview") preview.set(news);
  if (news.kind === "server") {
    if (news.connected === isServerConnected) return;
    isServerConnected = news.connected;
  }
  outdate(OUTDATED[news.kind]);
}

/** A browser has only six connections to a host, so a hidden tab gives its own up, and resumes later. */
function connect() {
  const isWanted = listeners > 0 && !document.hidden;
  clearTimeout(reopening);
  if (isWanted && !source) {
    source = new EventSource(withQuery(`${PREFIX}/events`, { after: lastId }));
    for (const kind of Object.keys(OUTDATED)) source.addEventListener(kind, hear);
    source.onopen = () => isOpen.set(true);
    source.onerror = () => {
      disconnect();
      reopening = window.setTimeout(connect, POLL_MS);
    };
  } else if (!isWanted) {
    disconnect();
  }
}

function disconnect() {
  source?.close();
  source = undefined;
  isOpen.set(false);
}

/** While the stream is down, the page's own changes must outdate its queries. */
queries.getMutationCache().subscribe(({ mutation }) => {
  if (mutation?.state.status === "success" && !isOpen.get()) outdate("all");
});

function listen() {
  if (listeners++ === 0) document.addEventListener("visibilitychange", connect);
  connect();
  return () => {
    if (--listeners === 0) document.removeEventListener("visibilitychange", connect);
    connect();
  };
}

/** A query that events keep fresh. Its key starts with a name in `OUTDATED`. */
export function useLiveQuery<T>(options: UseQueryOptions<T>) {
  const isEnabled = options.enabled !== false;
  useEffect(() => (isEnabled ? listen() : undefined), [isEnabled]);
  return useQuery({ refetchInterval: useStore(isOpen) ? false : POLL_MS, ...options });
}
