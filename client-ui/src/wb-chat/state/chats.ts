// What the panel holds. It outlives the panel, which DSH unmounts whenever the user leaves it.
import type { Transport } from "../api/routes";
import type { AppMessage, OwnSession, StoredSession } from "../api/types";
import { keptInTab } from "./kept";
import type { Turn } from "./turn";

export interface Chat {
  turns: Turn[];
  /** Headless: the conversation that the turns continue, WorkBuddy's or the CLI's own. */
  past?: StoredSession | (OwnSession & { cwd: string });
  /** Headless: where the next turn goes on. */
  thread?: { sessionId: string; cwd: string };
  /** What the app showed before the first turn. A later reading would repeat the turns. */
  earlier?: AppMessage[];
  /** The app's conversation at the last send. */
  title?: string | null;
}

export const NEW_CHAT: Chat = { turns: [] };

const lastTurnOnly = (chat: Chat): Chat => ({ ...chat, earlier: [], turns: chat.turns.slice(-1) });

export const chats = {
  gui: keptInTab("gui", NEW_CHAT, lastTurnOnly),
  headless: keptInTab("headless", NEW_CHAT, lastTurnOnly),
};

export const chosenTransport = keptInTab<Transport | undefined>("transport", undefined);

/** What is absent is the plugin's default. */
export const choices = keptInTab<{ profile?: string; cwd?: string; model?: string }>("choices", {});

export const draft = keptInTab("draft", "");

export function setLastTurn(transport: Transport, turn: Turn) {
  const [chat, { sessionId, cwd }] = [chats[transport].get(), turn];
  const thread = sessionId && cwd ? { sessionId, cwd } : chat.thread;
  chats[transport].set({ ...chat, thread, turns: chat.turns.with(-1, turn) });
}
