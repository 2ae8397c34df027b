import { useMutation } from "@tanstack/react-query";
import { outdate } from "../../ui/live";
import { type Order, type Rerun, useApi } from "../api/routes";
import { useOpen } from "../navigation";

export function useControl(runId: string) {
  const api = useApi();
  return useMutation({
    mutationFn: (order: Order) => api.control(runId, order),
    onSettled: () => outdate(["run"]),
  });
}

export function useRerun(runId: string) {
  const [api, open] = [useApi(), useOpen()];
  return useMutation({
    mutationFn: (rerun: Rerun) => api.rerun(runId, rerun),
    onSuccess: (run) => open({ runId: run.runId }),
  });
}
