import { useQueries, useQuery } from "@tanstack/react-query";
import type { PluginClient } from "../contract";
import { request } from "../ui/http";
import type { PluginInfo } from "./types";

export interface LoadedPlugin extends Omit<PluginInfo, "client"> {
  hasClient: boolean;
  /** Absent until its module has loaded. */
  client?: PluginClient;
  error: Error | null;
}

async function load(url: string): Promise<PluginClient> {
  return ((await import(/* @vite-ignore */ url)) as { default: PluginClient }).default;
}

/** Each client loads by itself, so one that is broken leaves the others working. */
export function usePlugins() {
  const list = useQuery({
    queryKey: ["plugins"],
    queryFn: () => request<PluginInfo[]>("/api/plugins"),
  });
  const clients = useQueries({
    queries: (list.data ?? []).map(({ name, client }) => ({
      queryKey: ["client", name],
      queryFn: () => load(client ?? ""),
      enabled: client !== null,
      staleTime: "static" as const,
      structuralSharing: false,
    })),
  });
  const plugins = (list.data ?? []).map((info, at): LoadedPlugin => ({
    ...info,
    hasClient: info.client !== null,
    client: clients[at]?.data,
    error: clients[at]?.error ?? null,
  }));
  return { list, plugins };
}
