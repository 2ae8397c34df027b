import { useQuery } from "@tanstack/react-query";
import { createContext, useContext, useSyncExternalStore } from "react";
import type { Store } from "../../ui/store";
import type { Answers } from "../api/routes";
import type { Notebook } from "../api/types";
import type { Session } from "./session";
import type { View } from "./view";

export const SessionContext = createContext<Session | undefined>(undefined);

export function useSession(): Session {
  const session = useContext(SessionContext);
  if (!session) throw new Error("This part belongs inside the notebook's panel.");
  return session;
}

/** Renders again only when this part of the store changes. `pick` must not make a new object. */
export function usePart<T, Part>(store: Store<T>, pick: (value: T) => Part): Part {
  return useSyncExternalStore(store.subscribe, () => pick(store.get()));
}

export function useView<Part>(pick: (view: View) => Part): Part {
  return usePart(useSession().view, pick);
}

export function useNotebook<Part>(pick: (notebook: Notebook) => Part): Part | undefined {
  return usePart(useSession().link.state, (state) =>
    state?.notebook ? pick(state.notebook) : undefined,
  );
}

/** A GET about the notebook that is shown, asked anew each time that its view opens. */
export function useAnswer<Route extends keyof Answers>(
  route: Route,
  query?: Record<string, string | number | undefined>,
) {
  const [{ routes }, notebook] = [useSession(), useNotebook(({ key }) => key)];
  return useQuery({
    queryKey: [route, routes.sid, notebook, query],
    queryFn: () => routes.get(route, { notebook, ...query }),
    gcTime: 0,
  });
}
