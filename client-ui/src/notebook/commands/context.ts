import { createContext, useContext } from "react";
import type { CommandId } from "./commands";

export interface Commands {
  run: (id: CommandId, text?: string) => void;
  hasChat: boolean;
}

export const CommandsContext = createContext<Commands>({ run: () => undefined, hasChat: false });

export function useCommands(): Commands {
  return useContext(CommandsContext);
}
