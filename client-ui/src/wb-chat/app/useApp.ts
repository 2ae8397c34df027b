// What the app shows, and the ways to change it.
import { useMutation, useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { request } from "../../ui/http";
import { queries } from "../../ui/Surface";
import { renderedQuery, statusQuery } from "../api/queries";
import { APP } from "../api/routes";
import { NEW_CHAT, chats } from "../state/chats";

const POLL_MS = 4000;

/** Until the panel has turns of its own, the messages follow the app. */
export function useApp(isShown: boolean, hasTurns: boolean) {
  const status = useQuery({ ...statusQuery, enabled: isShown, refetchInterval: POLL_MS });
  const state = status.isError ? undefined : status.data;
  const rendered = useQuery({ ...renderedQuery, enabled: isShown && !!state && !hasTurns });
  useEffect(() => {
    void queries.invalidateQueries(renderedQuery, { cancelRefetch: false });
  }, [state?.conversation, state?.messageCount]);
  return { status, state, rendered };
}

export async function readAgain() {
  chats.gui.set(NEW_CHAT);
  await Promise.all([queries.resetQueries(renderedQuery), queries.invalidateQueries(statusQuery)]);
}

export function useAppAction(route: "open" | "new-task" | "model", onDone?: () => void) {
  return useMutation({
    mutationKey: [APP],
    async mutationFn(body: { title?: string; index?: number; name?: string }) {
      await request(`${APP}/${route}`, body);
      await (route === "model" ? queries.invalidateQueries(statusQuery) : readAgain());
    },
    onSuccess: onDone,
  });
}
