// dsh-wasm's own section in DSH's settings.
import { useQuery } from "@tanstack/react-query";
import { usePlugins } from "../shell/plugins";
import { SettingsPage } from "../shell/SettingsPage";
import { request } from "../ui/http";
import { Loaded, Notes } from "../ui/States";
import { Root } from "./Root";

/** The plugins that the bridge offers to DSH, and what stands in its way. */
export const bridgeQuery = {
  queryKey: ["plugins", "bridge"],
  queryFn: () => request<{ plugins: string[]; problems: string[] }>("/dsh-wasm/bridge"),
};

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
