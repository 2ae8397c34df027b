// The one turn that the panel follows.
import { request } from "../../ui/http";
import { createStore } from "../../ui/store";
import { CHAT, type Numbered, type Transport, startTurn } from "../api/routes";
import { type Chat, chats, chosenTransport, draft, setLastTurn } from "./chats";
import { follow } from "./follow";
import { type Turn, newTurn } from "./turn";

/** Present from a send until its turn ends or the panel is left. */
export const connection = createStore<AbortController | undefined>(undefined);

async function connected(work: (signal: AbortSignal) => Promise<void>) {
  if (connection.get()) return;
  const own = new AbortController();
  connection.set(own);
  try {
    await work(own.signal);
  } catch (error) {
    if (!own.signal.aborted) throw error;
  } finally {
    if (connection.get() === own) connection.set(undefined);
  }
}

async function show(
  transport: Transport,
  from: Turn,
  signal: AbortSignal,
  events?: AsyncIterable<Numbered>,
) {
  const turn = await follow(from, signal, (turn) => setLastTurn(transport, turn), events);
  if (signal.aborted) return;
  setLastTurn(transport, turn);
  const cameToNothing = turn.errors.length > 0 && turn.parts.length === 0 && !turn.isSent;
  if (cameToNothing && !draft.get()) draft.set(turn.asked);
}

/** Sends the draft, which stays if the plugin refuses. `notes` go into the chat with the turn. */
export function send(transport: Transport, more: object, notes?: Partial<Chat>) {
  return connected(async (signal) => {
    const [asked, chat] = [draft.get(), chats[transport]];
    const body = { [transport === "gui" ? "text" : "task"]: asked, ...more };
    const events = await startTurn(transport, body, signal);
    chosenTransport.set(transport);
    if (draft.get().startsWith(asked)) draft.set(draft.get().slice(asked.length));
    const turn = newTurn(asked);
    chat.set({ ...chat.get(), ...notes, turns: [...chat.get().turns, turn] });
    await show(transport, turn, signal, events);
  });
}

export function rejoin() {
  void connected(async (signal) => {
    const transport = chosenTransport.get();
    const last = transport && chats[transport].get().turns.at(-1);
    if (!transport || (last?.phase !== "running" && last?.phase !== "broken")) return;
    const turn: Turn = { ...last, phase: "running" };
    setLastTurn(transport, turn);
    await show(transport, turn, signal);
  });
}

export function stop(turn: string) {
  return request(`${CHAT}/stop`, { turn });
}

/** For as long as the panel is there. Leaving disconnects, which the plugin takes as a stop. */
export function attend() {
  const onVisibility = () => document.hidden || rejoin();
  document.addEventListener("visibilitychange", onVisibility);
  rejoin();
  return () => {
    document.removeEventListener("visibilitychange", onVisibility);
    connection.get()?.abort();
    connection.set(undefined);
  };
}
