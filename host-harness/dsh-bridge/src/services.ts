// What DSH lends to plugins for one of its conversations: its tools, its models and its approvals.
import type { Agent, Context } from "./dsh";
import { type Harness, Refusal } from "./harness";
import { askModel, listModels } from "./model";
import type { NestedCalls } from "./nested";
import type { Decision, Wanted } from "./types";

export function workspaceOf(ctx: Context, { session }: Agent): string | undefined {
  return ctx.get("workingDirectory")?.get(session) ?? session.header.cwd;
}

/** Gives a function that tells the harness which conversations are open, if that is news. */
export function lendServices(ctx: Context<"tools">, harness: Harness, nested: NestedCalls) {
  let told = "";
  const announce = () => {
    const agents = ctx.get("agents");
    const open = (agents?.list() ?? []).map((agent) => ({
      id: agent.session.header.id,
      parent: agent.session.header.parentSession,
      workspace: workspaceOf(ctx, agent),
      isTopLevel: !!agents?.roots().includes(agent),
    }));
    const news = JSON.stringify([harness.generation, open]);
    if (news !== told) harness.tell({ method: "conversations", open });
    told = news;
  };
  ctx.on("agent/created", announce);
  ctx.on("agent/disposed", announce);
  harness.listeners.add(announce);

  const agentOf = (id: string) => {
    const agent = ctx.get("agents")?.get(id);
    if (!agent) throw new Refusal("absent", "OWNER_UNAVAILABLE", "Its conversation is closed.");
    return agent;
  };
  harness.serve = async (wanted: Wanted, signal, send) => {
    switch (wanted.service) {
      case "tools":
        return JSON.stringify(
          ctx.tools
            .schemas(agentOf(wanted.conversation))
            .map(({ name, description, parameters }) => ({
              name,
              description,
              input_schema: JSON.stringify(parameters),
            })),
        );
      case "call":
        return nested.run(agentOf(wanted.conversation), wanted, signal);
      case "models":
        return JSON.stringify(await listModels(ctx));
      case "model":
        await askModel(ctx, wanted.request, signal, (value) => send(JSON.stringify(value)));
        return "null";
      case "approval":
        return JSON.stringify(await approve(ctx, agentOf(wanted.conversation), wanted, signal));
    }
  };
  return announce;
}

async function approve(
  ctx: Context,
  agent: Agent,
  { tool: toolName, callId, question: reason }: Wanted & { service: "approval" },
  signal: AbortSignal,
): Promise<Decision> {
  const approval = ctx.get("approval");
  if (!approval) return "Unavailable";
  // DSH would answer `rejected` without anybody having decided.
  if (approval.effectivePolicy(agent.session) === "never") {
    const mode = ctx.get("sandboxPolicy")?.resolve({ session: agent.session }).mode;
    return mode === "danger-full-access" ? "Waived" : "Unavailable";
  }
  // It throws between turns, when it has no place to ask.
  const outcome = await approval
    .request({ agent, toolName, callId, reason, signal })
    .catch(() => "unavailable" as const);
  return (
    {
      "allowed-once": "Allowed",
      rejected: "Rejected",
      cancelled: "Cancelled",
      unavailable: "Unavailable",
    } as const
  )[outcome];
}
