// One event stream for all parts of a client. It keeps their queries fresh, so none polls while it is open.

import { type QueryFilters, type UseQueryOptions, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { withQuery } from "./http";
import { createStore, useStore } from "./store";
import { queries } from "./Surface";

const POLL_MS = 3000;
/** Events come in bursts, and one reload serves a whole burst. */
const GATHER_MS = 40;

/** The first names of queries' keys. */
export type Outdated = string[] | "all";

const outdated = new Set<string>();

/** An answer that is on its way may be older than the event, so another is fetched after it. */
async function reload(filters?: QueryFilters) {
  if (queries.isFetching(filters))
    await queries.invalidateQueries(filters, { cancelRefetch: false });
  await queries.invalidateQueries(filters, { cancelRefetch: false });
}

export function outdate(keys: Outdated) {
  if (keys === "all") return void reload();
  if (keys.length && !outdated.size) {
    setTimeout(() => {
      outdated.forEach((key) => void reload({ queryKey: [key] }));
      outdated.clear();
    }, GATHER_MS);
  }
  keys.forEach((key) => outdated.add(key));
}

/** Gives a hook like `useQuery`. `hear` takes each event of these kinds, and says what it outdates. */
export function followEvents(url: string, kinds: string[], hear: (news: never) => Outdated) {
  const isOpen = createStore(false);
  let source: EventSource | undefined;
  let lastId: string | undefined;
  let listeners = 0;
  let reopening: number | undefined;

  function onMessage(message: MessageEvent<string>) {
    lastId = message.lastEventId;
    outdate(hear(JSON.parse(message.data) as never));
  }

  /** A browser has only six connections to a host, so a hidden tab gives its own up, and resumes later. */
  function connect() {
    const isWanted = listeners > 0 && !document.hidden;
    clearTimeout(reopening);
    if (isWanted && !source) {
      source = new EventSource(withQuery(url, { after: lastId }));
      for (const kind of kinds) source.addEventListener(kind, onMessage);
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

  function listen() {
    if (listeners++ === 0) document.addEventListener("visibilitychange", connect);
    connect();
    return () => {
      if (--listeners === 0) document.removeEventListener("visibilitychange", connect);
      connect();
    };
  }

  // While the stream is down, the page's own changes must outdate its queries.
  queries.getMutationCache().subscribe(({ mutation }) => {
    if (mutation?.state.status === "success" && !isOpen.get()) outdate("all");
  });

  return function useLiveQuery<T>(options: UseQueryOptions<T>) {
    const isEnabled = options.enabled !== false;
    useEffect(() => (isEnabled ? listen() : undefined), [isEnabled]);
    return useQuery({ refetchInterval: useStore(isOpen) ? false : POLL_MS, ...options });
  };
}
