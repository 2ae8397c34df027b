// The plugin's events, and the queries that they keep fresh.

import { useQuery } from "@tanstack/react-query";
import { type Outdated, followEvents } from "../../ui/live";
import { PREFIX, useApi } from "./routes";
import type { News } from "./types";

type Kind = News["kind"] | "reset";

const OUTDATED: Record<Kind, Outdated> = {
  reset: "all",
  draft: ["entries", "draft", "validation"],
  run: ["runs", "run"],
};

export const useLiveQuery = followEvents(
  `${PREFIX}/events`,
  Object.keys(OUTDATED),
  (news: { kind: Kind }) => OUTDATED[news.kind],
);

export function useEntries() {
  const api = useApi();
  return useLiveQuery({ queryKey: ["entries"], queryFn: api.entries });
}

export function usePublished(id: string) {
  return useEntries().data?.find((entry) => entry.id === id)?.published ?? [];
}

export function useCatalog() {
  const api = useApi();
  return useQuery({ queryKey: ["catalog", api.sid], queryFn: api.catalog, staleTime: 5000 });
}
