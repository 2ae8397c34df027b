// Repeats at the end of a turn the cards that must stay in sight.
import type { PluginClient } from "../contract";
import { useStore } from "../ui/store";
import { type Context, type InConversation, fill } from "./host";
import { clients } from "./mount";

const KEY = "dsh-wasm";

interface Call {
  callId: string;
  name: string;
  arguments: string;
  meta?: unknown;
}

interface Logged {
  type: string;
  data: Call & { turn: number; message: { source: { callId: string } } };
}

interface State {
  turn: number;
  calls: Call[];
}

interface TailProps extends InConversation {
  turn: { data: { get: (key: string) => Call[] | undefined } };
}

/** Gathers each turn's calls from the conversation's events. */
const GATHERER = {
  kind: KEY,
  match({ type, data }: Logged) {
    const role = { "turn/start": "start", "tool/call": "update", "tool/result": "update" }[type];
    return role ? { id: String(data.turn), role } : null;
  },
  start: (_: unknown, { event }: { event: Logged }): State => ({
    turn: event.data.turn,
    calls: [],
  }),
  update({ state }: { state: State }, { event: { type, data } }: { event: Logged }): State {
    if (type === "tool/call") return { ...state, calls: [...state.calls, data] };
    const finish = (call: Call) =>
      call.callId === data.message.source.callId ? { ...call, meta: data.meta } : call;
    return { ...state, calls: state.calls.map(finish) };
  },
  buildLocationData: ({ state }: { state?: State }, scope: string) =>
    scope === "turn" && state
      ? { kind: "turn", turn: state.turn, key: KEY, value: state.calls }
      : null,
};

function highlights({ turn, sessionId }: TailProps, known: PluginClient[]) {
  const cards = (turn.data.get(KEY) ?? []).flatMap(({ name, arguments: argumentsText, meta }) => {
    const client = known.find(({ cards }) => cards?.[name]);
    const [Card, key] = [client?.cards?.[name], client?.highlight?.(meta)];
    const result = { failed: false, text: "", structured: meta };
    return Card && key
      ? [
          [
            key,
            <Card
              key={key}
              argumentsText={argumentsText}
              result={result}
              conversation={sessionId}
            />,
          ] as const,
        ]
      : [];
  });
  return [...new Map(cards).values()];
}

function Tail(props: TailProps) {
  const cards = highlights(props, useStore(clients));
  return (
    cards.length > 0 && (
      <div className="dw-stack" data-tail={KEY}>
        {cards}
      </div>
    )
  );
}

export function offerTail(ctx: Context) {
  ctx.effect(() => ctx.uiConversation.events.register(GATHERER));
  // Older hosts show only the first tail that selects a turn.
  const select = (props: TailProps) => (highlights(props, clients.get()).length ? true : null);
  fill(ctx, "conversation.chat.turnTail", { id: KEY, select }, Tail);
}
