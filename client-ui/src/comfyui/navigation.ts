// Where the studio is, and how its parts send it elsewhere.

import { createContext, useContext, useEffect } from "react";
import { useLatest } from "../ui/hooks";

export type View =
  | { kind: "run"; id: string; starts?: boolean }
  | { kind: "edit"; id: string }
  | { kind: "new"; name?: string; workflow?: unknown }
  | { kind: "pack"; id: string }
  | { kind: "canvas"; file: string };

export interface Navigation {
  view?: View;
  /** Asks first if there is unsaved work, unless `isSaved`. */
  open: (view?: View, isSaved?: boolean) => void;
  /** Does something that would discard unsaved work, after asking. */
  leave: (then: () => void) => void;
  /** Says how to save the work that is unsaved, or that there is none. */
  setUnsaved: (save?: () => Promise<unknown>) => void;
  showAssets: (workflow: string) => void;
  bring: (files: File[]) => void;
}

export const NavigationContext = createContext<Navigation | undefined>(undefined);

export function useNavigation(): Navigation {
  const navigation = useContext(NavigationContext);
  if (!navigation) throw new Error("This part belongs inside the studio.");
  return navigation;
}

export function useUnsaved(isDirty: boolean, save: () => Promise<unknown>) {
  const [{ setUnsaved }, latest] = [useNavigation(), useLatest(save)];
  useEffect(() => {
    if (!isDirty) return;
    const warn = (event: Event) => event.preventDefault();
    setUnsaved(() => latest.current());
    addEventListener("beforeunload", warn);
    return () => {
      setUnsaved(undefined);
      removeEventListener("beforeunload", warn);
    };
  }, [isDirty, setUnsaved, latest]);
}
