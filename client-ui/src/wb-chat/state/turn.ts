// One message with its reply, as its events have told it so far.
import { fieldsOf } from "../../ui/json";
import type { Numbered } from "../api/routes";
import type { Event, Stopped } from "../api/types";

type Start = Extract<Event, { type: "start" }>;
export type ToolPart = Extract<Event, { type: "tool" }>;
export type Part = ToolPart | { type: "text"; text: string };

export interface Turn {
  asked: string;
  /** A `broken` one may still be rejoined. A `lost` one is no longer known to the plugin. */
  phase: "running" | "broken" | "lost" | "ended";
  lastEvent: number;
  parts: Part[];
  thought: number;
  stderr: string;
  errors: string[];
  id?: string;
  sessionId?: string;
  cwd?: string;
  profile?: string;
  model?: string;
  importedAnew?: boolean;
  /** The app has taken the message. */
  isSent?: boolean;
  /** The app's own rendering of the whole reply. */
  html?: string | null;
  stopped?: Stopped | null;
  /** The engine counts the tokens of the whole conversation. */
  receipt?: { durationMs: number; redactions: number; tokens?: [input: number, output: number] };
}

export function newTurn(asked: string): Turn {
  return { asked, phase: "running", lastEvent: 0, parts: [], thought: 0, stderr: "", errors: [] };
}

export function replyText({ parts }: Turn): string {
  return parts.flatMap((part) => (part.type === "text" ? part.text : [])).join("\n\n");
}

export function hear(turn: Turn, { id, event }: Numbered): Turn {
  return { ...turn, ...changes(turn, event), lastEvent: id ?? turn.lastEvent };
}

function changes(turn: Turn, event: Numbered["event"]): Partial<Turn> {
  switch (event.type) {
    case "start": {
      const { profile, cwd, model, importedAnew }: Partial<Start> = event;
      return { id: event.turn, profile, cwd, model, importedAnew };
    }
    case "session":
      return { sessionId: event.sessionId };
    case "sent":
      return { isSent: true };
    case "delta":
      return { parts: withText(turn.parts, event.text) };
    case "replace":
      return { parts: withText([], event.text) };
    case "tool":
      return { parts: withTool(turn.parts, event) };
    case "thinking":
      return { thought: turn.thought + event.chars };
    case "stderr":
      return { stderr: turn.stderr + event.text };
    case "error":
      return { errors: joined(turn.errors, [event.message]) };
    case "done": {
      if ("usage" in event) return engineDone(turn, event);
      const { text, html, stopped, durationMs, redactions } = event;
      const parts = text ? withText([], text) : turn.parts;
      return { phase: "ended", parts, html, stopped, receipt: { durationMs, redactions } };
    }
    case "exit":
      return { phase: "ended", stopped: event.stopped };
    default:
      return {};
  }
}

function engineDone(turn: Turn, done: Extract<Event, { type: "done" }>): Partial<Turn> {
  const { isError, result, durationMs, redactions } = done;
  const { input_tokens: input, output_tokens: output } = fieldsOf(done.usage);
  const isCounted = typeof input === "number" && typeof output === "number";
  const reasons = done.errors.length || !isError ? done.errors : [result || done.subtype];
  return {
    sessionId: done.sessionId ?? turn.sessionId,
    parts: isError || replyText(turn) ? turn.parts : withText(turn.parts, result),
    errors: joined(turn.errors, reasons),
    receipt: { durationMs, redactions, tokens: isCounted ? [input, output] : undefined },
  };
}

function withText(parts: Part[], text: string): Part[] {
  const last = parts.at(-1);
  if (last?.type === "text") return parts.with(-1, { ...last, text: last.text + text });
  return text ? [...parts, { type: "text", text }] : parts;
}

function withTool(parts: Part[], tool: ToolPart): Part[] {
  const at = parts.findIndex((part) => part.type === "tool" && part.id === tool.id);
  return at < 0 ? [...parts, tool] : parts.with(at, tool);
}

function joined(known: string[], more: string[]): string[] {
  return [...new Set([...known, ...more])];
}
