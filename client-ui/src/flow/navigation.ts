import { createContext, useContext } from "react";

/** Where the studio opens. A run comes before its template. */
export interface Place {
  templateId?: string;
  runId?: string;
  nodeId?: string;
}

export const OpenContext = createContext<(place: Place) => void>(() => undefined);

export function useOpen() {
  return useContext(OpenContext);
}
