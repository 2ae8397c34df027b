// A plugin's call of another tool. It passes DSH's whole pipeline, as its conversation's agent.
import { isDeepStrictEqual } from "node:util";
import type { Agent, Context, Execution, ToolResult } from "./dsh";
import { Refusal } from "./harness";
import type { Called, Wanted } from "./types";

/** The codes of a call that DSH has cut off. */
const CUT_OFF = ["ABORTED", "TOOL_TIMEOUT"];

interface Open {
  /** JavaScript would round its integers, so our own tools get and give the text. */
  arguments: string;
  called?: Called;
  isDispatched?: boolean;
}

interface SubagentEnd {
  id: string;
  stopReason: string;
  lastAssistantMessage?: object[];
}

export class NestedCalls {
  /** By call id. */
  readonly open = new Map<string, Open>();
  /** Where the model calls tools only from code, DSH admits only calls that have a parent. */
  readonly parents = new WeakMap<Agent, Execution>();

  constructor(
    private readonly ctx: Context<"tools">,
    private readonly isOwn: (tool: string) => boolean,
  ) {
    ctx.on("tools/execute", ({ callId }: Execution, next: () => unknown) => {
      Object.assign(this.open.get(callId) ?? {}, { isDispatched: true });
      return next();
    });
  }

  async run(
    agent: Agent,
    wanted: Wanted & { service: "call" },
    signal: AbortSignal,
  ): Promise<string> {
    const [{ callId, tool: name }, parent] = [wanted, this.parents.get(agent)];
    const open: Open = { arguments: wanted.arguments };
    const subagents = this.watchSubagents();
    this.open.set(callId, open);
    try {
      const given: unknown = JSON.parse(wanted.arguments);
      if (!this.isOwn(name)) exactJson(given);
      const result = await this.ctx.tools.execute({
        callId,
        name,
        arguments: given,
        agent,
        signal,
        parent: parent?.token,
        rootCallId: parent?.rootCallId,
      });
      if (result.isError || open.called?.failed) throw refusal(result, open);
      if (open.called) return ownResult(result, open.called);
      const { kind, subagentId } = (result.value ?? {}) as { kind?: string; subagentId?: string };
      return JSON.stringify(
        kind === "activation" && subagentId
          ? await subagents.result(subagentId, agent, signal)
          : (result.value ?? null),
      );
    } finally {
      this.open.delete(callId);
      subagents.dispose();
    }
  }

  /** From 0.2 on the subagent tool answers at once. Its result is given the shape that it had before. */
  private watchSubagents() {
    const ended = new Map<string, SubagentEnd>();
    let wake: (() => void) | undefined;
    const dispose = this.ctx.on("subagent/end", (end: SubagentEnd) => {
      ended.set(end.id, end);
      wake?.();
    });
    const result = async (id: string, parent: Agent, signal: AbortSignal) => {
      signal.addEventListener("abort", () => wake?.());
      while (!ended.has(id) && !signal.aborted)
        await new Promise<void>((resolve) => (wake = resolve));
      const end = ended.get(id);
      if (!end) await this.ctx.get("subagents")?.drainChildren?.(parent, [id]);
      if (end?.stopReason === "completed")
        return { kind: "foreground", runId: id, output: end.lastAssistantMessage ?? [] };
      const reason = end?.stopReason ?? "aborted";
      throw new Refusal(
        reason === "aborted" ? "lost" : "failed",
        "AGENT_FAILED",
        `The subagent ended with ${reason}.`,
      );
    };
    return { result, dispose };
  }
}

function refusal({ error }: ToolResult, { called, isDispatched }: Open): Refusal {
  const [code, message] = [error?.info?.code, error?.message ?? called?.text ?? ""];
  if (called?.isCutOff || (code && CUT_OFF.includes(code)))
    return new Refusal("lost", "CALL_LOST", message);
  return new Refusal(isDispatched || code ? "failed" : "denied", code ?? "TOOL_FAILED", message);
}

/** As it would be without DSH, unless a policy has changed it. */
function ownResult({ value }: ToolResult, called: Called): string {
  const { structured, text } = value as { structured: unknown; text: string };
  return called.structured && isDeepStrictEqual(structured, JSON.parse(called.structured))
    ? called.structured
    : JSON.stringify(structured ?? text);
}

/** DSH has rounded such integers by now, and another seed would silently give another picture. */
export function exactJson(given: unknown): string {
  return JSON.stringify(given, (key, value: unknown) => {
    if (typeof value !== "number" || Math.abs(value) < 2 ** 53 || Math.abs(value) > 2 ** 64)
      return value;
    throw new Error(
      `DSH rounds integers from 2^53. Call again with \`${key}\` as text, in quotes.`,
    );
  });
}
