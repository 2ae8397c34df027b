// The model's routes. Unlike the others, these can be cancelled.
import { Refused, Unreachable, requestLines } from "../../ui/http";
import { fieldsOf } from "../../ui/json";
import type { Routes } from "./routes";

type Frame =
  | { type: "start" }
  | { type: "delta" | "done"; text: string }
  | { type: "error"; code: string; message: string; hint?: string | null };

/** Gives the whole answer only if the model finished it. */
export async function streamAnswer(
  routes: Routes,
  body: object,
  signal: AbortSignal,
  onDelta: (text: string) => void,
): Promise<string> {
  let answer: string | undefined;
  for await (const line of await requestLines(routes.url("ai/stream"), signal, body)) {
    if (!line) continue;
    const frame = JSON.parse(line) as Frame;
    if (frame.type === "delta") onDelta(frame.text);
    if (frame.type === "done") answer = frame.text;
    if (frame.type === "error")
      throw new Refused([frame.message, frame.hint].filter(Boolean).join("\n"), frame.code);
  }
  if (answer === undefined) throw new Unreachable("The answer broke off.");
  return answer;
}

/** Nothing, if there is no suggestion for whatever reason: nobody asked for one. */
export async function suggest(routes: Routes, body: object, signal: AbortSignal): Promise<string> {
  const sent = { method: "POST", body: JSON.stringify(body), signal };
  const answer: unknown = await fetch(routes.url("ai/complete"), sent)
    .then((response) => response.json())
    .catch(() => undefined);
  const { suggestion } = fieldsOf(answer);
  return typeof suggestion === "string" ? suggestion : "";
}
