// The plugins' tools as DSH's.
import type { Context, Execution, Session } from "./dsh";
import { startJob } from "./jobs";
import { type NestedCalls, exactJson } from "./nested";
import type { Offers } from "./offers";
import { workspaceOf } from "./services";
import type { Called, OfferedTool } from "./types";

/** What DSH keeps of a call. `structured` goes to the card. */
interface Value {
  text: string;
  structured: object | null;
  images: object[];
}

interface Surroundings {
  /** Settles once the harness has the newest settings and credentials. */
  prepared: () => Promise<unknown>;
  /** Where people reach DSH's page, if it has one. */
  origin: () => string | undefined;
  nested: NestedCalls;
}

export function offerTools(ctx: Context<"tools">, offers: Offers, around: Surroundings) {
  const { harness } = offers;
  ctx.on("session/disposed", ({ header }: Session) =>
    harness.tell({ method: "endConversation", conversation: header.id }),
  );

  const execute = async (tool: OfferedTool, given: unknown, execution: Execution) => {
    const [{ agent, callId }, nested] = [execution, around.nested.open.get(execution.callId)];
    const session = agent?.session;
    if (agent && !nested) around.nested.parents.set(agent, execution);
    const call = async (name: string, json: string, cancel?: AbortSignal) => {
      await harness.start().then(around.prepared);
      const caller = {
        conversation: session?.header.id,
        parent: session?.header.parentSession,
        workspace: agent && workspaceOf(ctx, agent),
        callId,
        origin: around.origin(),
      };
      return harness.ask({ method: "call", tool: name, arguments: json, ...caller }, cancel);
    };
    const json = nested?.arguments ?? exactJson(given);
    const called = await untilDisposed(execution.signal, (cancel) => call(tool.name, json, cancel));
    if (nested) nested.called = called;
    const job =
      !nested && called.followUp && startJob(ctx, execution, tool.plugin, called.followUp, call);
    return toValue(ctx, called, job || undefined);
  };

  offers.keep(
    ctx,
    "tool",
    (plugin) => plugin.tools,
    (tool) =>
      ctx.tools.register<Value>({
        name: tool.name,
        description: tool.description,
        parameters: tool.schema,
        isConcurrencySafe: () => tool.isReadOnly,
        execute: (given, execution) => execute(tool, given, execution),
        output: {
          schema: {},
          presentationMeta: (_, { structured }) => structured,
          render: (_, { text, images }) => [
            { type: "text", text },
            ...images.map((attachment) => ({ type: "image", attachment })),
          ],
        },
      }),
  );
}

/** Stop cancels a call. A DSH that shuts down only stops waiting for it. */
function untilDisposed<T>(signal: AbortSignal, work: (cancel: AbortSignal) => Promise<T>) {
  return new Promise<T>((resolve, reject) => {
    const cancel = new AbortController();
    const onAbort = () =>
      (signal.reason as { kind?: string } | undefined)?.kind === "disposed"
        ? reject(new Error("The conversation has ended. The call goes on."))
        : cancel.abort();
    signal.throwIfAborted();
    signal.addEventListener("abort", onAbort);
    void work(cancel.signal)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener("abort", onAbort));
  });
}

/** DSH keeps only the text of an error, so a failure with pictures to show is not thrown. */
async function toValue(ctx: Context, called: Called, jobId?: string): Promise<Value> {
  const [lines, images] = [[called.text], [] as object[]];
  if (jobId)
    lines.push(
      `It is DSH's job ${jobId}: you are told when it ends, and job_output then has the result.`,
    );
  if (called.failed && !called.images.length) throw new Error(lines.join("\n"));
  const attachments = ctx.get("attachments");
  for (const { mimeType, data } of called.images) {
    await attachments?.saveImage({ data: Buffer.from(data, "base64"), mediaType: mimeType }).then(
      (attachment) => images.push(attachment),
      (error: unknown) => lines.push(`DSH refused a picture: ${(error as Error).message}`),
    );
  }
  const structured = called.structured && (JSON.parse(called.structured) as object);
  return {
    text: (called.failed ? "Error: " : "") + lines.join("\n"),
    structured: structured ? { ...structured, ...(jobId && { jobId }) } : null,
    images,
  };
}
