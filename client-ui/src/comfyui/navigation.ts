// Where the studio is, and how its parts send it elsewhere.

import { createContext, useContext } from "react";
import type { Unsaved } from "../ui/Unsaved";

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
  unsaved: Unsaved;
  showAssets: (workflow: string) => void;
  bring: (files: File[]) => void;
}

export const NavigationContext = createContext<Navigation | undefined>(undefined);

export function useNavigation(): Navigation {
  const navigation = useContext(NavigationContext);
  if (!navigation) throw new Error("This part belongs inside the studio.");
  return navigation;
}
