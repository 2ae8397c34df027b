import { requestLines, withQuery } from "../../ui/http";
import type { AppEvent, Event } from "./types";

export const CHAT = "/dsh-wb/domains/chat";
export const APP = "/dsh-wb/domains/gui";

export type Transport = "gui" | "headless";

export interface Numbered {
  /** The notice that events are no longer kept has none. */
  id?: number;
  event: Event | AppEvent;
}

/** The plugin writes each event's data on one line. An event that is cut off is not given. */
async function* eventsOf(lines: AsyncIterable<string>): AsyncGenerator<Numbered> {
  let [data, id]: [string, number?] = [""];
  for await (const line of lines) {
    if (line.startsWith("id:")) id = Number(line.slice(3));
    if (line.startsWith("data:")) data = line.slice(5);
    if (line.trim() || !data) continue;
    yield { id, event: JSON.parse(data) as Numbered["event"] };
    data = "";
  }
}

export async function startTurn(transport: Transport, body: object, signal: AbortSignal) {
  return eventsOf(await requestLines(`${transport === "gui" ? APP : CHAT}/send`, signal, body));
}

export async function rejoinTurn(turn: string, after: number, signal: AbortSignal) {
  return eventsOf(await requestLines(withQuery(`${CHAT}/events`, { turn, after }), signal));
}
