import { queryOptions } from "@tanstack/react-query";
import { request, withQuery } from "../../ui/http";
import { APP, CHAT } from "./routes";
import type {
  AppMessages,
  AppModels,
  AppSessions,
  AppStatus,
  Info,
  StoredSessions,
  Transcript,
} from "./types";

function asking<T>(url: string) {
  return queryOptions({ queryKey: [url], queryFn: () => request<T>(url) });
}

/** Old answers would mislead, and asking the app works its controls. So each showing asks once. */
const ONCE = { gcTime: 0, refetchOnWindowFocus: false, refetchOnReconnect: false };

/** An empty model is the engine's own default, so it stays in the query. */
export function infoQuery(about?: { cwd: string } | { model: string }) {
  return asking<Info>(`${CHAT}/info${about ? `?${new URLSearchParams(about).toString()}` : ""}`);
}

export const storedQuery = asking<StoredSessions>(`${CHAT}/wb-sessions?limit=25`);

export function transcriptQuery(path: string | undefined) {
  const url = withQuery(`${CHAT}/wb-transcript`, { path });
  return { ...asking<Transcript>(url), ...ONCE, enabled: !!path };
}

export const statusQuery = asking<AppStatus>(`${APP}/state`);
export const cardsQuery = { ...asking<AppSessions>(`${APP}/sessions`), ...ONCE };
export const modelsQuery = { ...asking<AppModels>(`${APP}/models`), ...ONCE };
export const renderedQuery = { ...asking<AppMessages>(`${APP}/rich`), gcTime: 0 };
