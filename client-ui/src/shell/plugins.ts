import { useQueries, useQuery } from "@tanstack/react-query";
import { createElement, useEffect } from "react";
import type { PluginClient } from "../contract";
import { request } from "../ui/http";
import { SETTINGS_SAVED } from "../ui/SettingsForm";
import { queries } from "../ui/Surface";
import { Sandboxed } from "./Sandboxed";
import type { Listed } from "./types";

export const API = "/dsh-wasm/api";

export interface LoadedPlugin extends Omit<Listed, "client"> {
  hasClient: boolean;
  /** Absent until its module has loaded. */
  client?: PluginClient;
  error: Error | null;
}

export const listQuery = {
  queryKey: ["plugins"],
  queryFn: () => request<Listed[]>(`${API}/plugins`),
};

/** Only a built-in plugin has a module, which runs in this page. Any other's page runs in a frame. */
export async function loadClient({ name, client, page }: Listed): Promise<PluginClient> {
  if (client)
    return ((await import(/* @vite-ignore */ client)) as { default: PluginClient }).default;
  const address = `${API}/plugins/${name}`;
  return {
    title: name,
    Page: (props) => createElement(Sandboxed, { ...props, name, address, version: page }),
  };
}

/** Each client loads by itself, so one that is broken leaves the others working. */
export function usePlugins() {
  const list = useQuery(listQuery);
  useEffect(() => {
    const outdate = () => void queries.invalidateQueries();
    addEventListener(SETTINGS_SAVED, outdate);
    return () => removeEventListener(SETTINGS_SAVED, outdate);
  }, []);
  const clients = useQueries({
    queries: (list.data ?? []).map((info) => ({
      queryKey: ["client", info.name, info.client ?? info.page],
      queryFn: () => loadClient(info),
      enabled: !!(info.client ?? info.page),
      staleTime: "static" as const,
      structuralSharing: false,
    })),
  });
  const plugins = (list.data ?? []).map((info, at): LoadedPlugin => ({
    ...info,
    hasClient: !!(info.client ?? info.page),
    client: clients[at]?.data,
    error: clients[at]?.error ?? null,
  }));
  return { list, plugins };
}
