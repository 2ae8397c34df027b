// Reads a turn's events to their end, over as many connections as that takes.
import { Refused } from "../../ui/http";
import { type Numbered, rejoinTurn } from "../api/routes";
import { type Turn, hear } from "./turn";

const PAUSES_MS = [0, 500, 1500, 4000];
/** Pieces come faster than they are worth drawing. */
const GATHER_MS = 40;

/** Gives the turn as it was last heard. It is still `running` only if `signal` ended the reading. */
export async function follow(
  turn: Turn,
  signal: AbortSignal,
  show: (turn: Turn) => void,
  first?: AsyncIterable<Numbered>,
): Promise<Turn> {
  let [tries, events] = [0, first];
  let timer: number | undefined;
  const draw = () => {
    timer = undefined;
    if (!signal.aborted) show(turn);
  };
  const isWanted = () => turn.phase === "running" && !signal.aborted;

  while (isWanted()) {
    try {
      events ??= turn.id ? await rejoinTurn(turn.id, turn.lastEvent, signal) : undefined;
      for await (const event of events ?? []) {
        [turn, tries] = [hear(turn, event), 0];
        timer ??= window.setTimeout(draw, GATHER_MS);
      }
    } catch (error) {
      if (error instanceof Refused && error.status === 404) turn = { ...turn, phase: "lost" };
    }
    events = undefined;
    if (!isWanted()) break;
    const pause = PAUSES_MS[tries++];
    if (!turn.id) turn = { ...turn, phase: "lost" };
    else if (pause === undefined) turn = { ...turn, phase: "broken" };
    else await new Promise((done) => setTimeout(done, pause));
  }
  clearTimeout(timer);
  return turn;
}
