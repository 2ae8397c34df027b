// dsh-wasm's own section in DSH's settings.
import { useQuery } from "@tanstack/react-query";
import type { ReactNode } from "react";
import { usePlugins } from "../shell/plugins";
import css from "../shell/settings.css?inline";
import { SettingsPage } from "../shell/SettingsPage";
import { request } from "../ui/http";
import { Loaded, Notes } from "../ui/States";
import { Surface } from "../ui/Surface";

/** The plugins that the bridge offers to DSH, and what stands in its way. */
export const bridgeQuery = {
  queryKey: ["plugins", "bridge"],
  queryFn: () => request<{ plugins: string[]; problems: string[] }>("/dsh-wasm/bridge"),
};

export function Root({ children }: { children: ReactNode }) {
  return (
    <Surface
      language={document.documentElement.lang.startsWith("zh") ? "zh" : "en"}
      css={css}
      className="dw-in-dsh"
    >
      {children}
    </Surface>
  );
}

export function Section() {
  return (
    <Root>
      <Plugins />
    </Root>
  );
}

function Plugins() {
  const [{ list, plugins }, bridge] = [usePlugins(), useQuery(bridgeQuery)];
  const told = [list.error?.message, ...plugins.map(({ problem }) => problem)];
  return (
    <>
      <Notes lines={bridge.data?.problems.filter((problem) => !told.includes(problem))} />
      <Loaded query={list}>{() => <SettingsPage plugins={plugins} isInDsh />}</Loaded>
    </>
  );
}
