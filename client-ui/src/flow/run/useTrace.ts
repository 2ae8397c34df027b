import { useEffect, useSyncExternalStore } from "react";
import { useLatest } from "../../ui/hooks";
import { outdate } from "../../ui/live";
import { useLiveQuery } from "../api/live";
import { useApi } from "../api/routes";
import { isUnfinished } from "./status";

function onVisibility(listener: () => void) {
  document.addEventListener("visibilitychange", listener);
  return () => document.removeEventListener("visibilitychange", listener);
}

/** A run, read again whenever it has news. A hidden tab gives its connection up. */
export function useTrace(runId: string) {
  const api = useApi();
  const trace = useLiveQuery({
    queryKey: ["run", runId, api.sid],
    queryFn: () => api.trace(runId),
  });
  const isHidden = useSyncExternalStore(onVisibility, () => document.hidden);
  const [status, url] = [trace.data?.status, useLatest(api.eventsUrl(runId, trace.data?.seq ?? 0))];
  const isWanted = isUnfinished(status) && !isHidden && !trace.isError;
  useEffect(() => {
    if (!isWanted) return;
    const source = new EventSource(url.current);
    // A child's question that came before the stream opened is not told again.
    for (const kind of ["open", "message", "changed", "end"])
      source.addEventListener(kind, () => outdate(["run"]));
    return () => source.close();
  }, [isWanted, url]);
  return trace;
}
