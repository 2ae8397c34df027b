// Work that outlasts its call, as a DSH job. DSH itself tells the agent when that ends.
import type { Context, Execution, JobOutcome } from "./dsh";
import { Lost } from "./harness";
import type { Called, FollowUp } from "./types";

type Call = (tool: string, json: string, cancel?: AbortSignal) => Promise<Called>;

/** The reasons that DSH gives when it, or the conversation, shuts down. The work then goes on. */
const TEARDOWN = ["owner disposed", "jobs service disposed"];

/** Gives the job's id. Without one the agent still has the plugin's own way to wait. */
export function startJob(
  ctx: Context,
  { agent }: Execution,
  kind: string,
  followUp: FollowUp,
  call: Call,
): string | undefined {
  const jobs = ctx.get("jobs");
  if (!jobs || !agent) return undefined;
  const owner = "events" in jobs ? agent.id : agent;
  try {
    return jobs.start({ kind, label: followUp.label, owner, run: () => follow(followUp, call) });
  } catch {
    // An agent may have only ten.
    return undefined;
  }
}

function follow({ wait, cancel }: FollowUp, call: Call) {
  const waiting = new AbortController();
  let cancelled: Promise<Called> | undefined;
  const outcome = (status: JobOutcome["status"], text: string) => ({
    status,
    output: text,
    result: text,
  });

  const waited = async (): Promise<JobOutcome> => {
    try {
      const { failed, text } = await call(wait.tool, wait.arguments, waiting.signal);
      if (waiting.signal.aborted) return outcome("killed", (await cancelled)?.text ?? text);
      return outcome(failed ? "failed" : "completed", text);
    } catch (error) {
      if (waiting.signal.aborted) return outcome("killed", (error as Error).message);
      // A new harness takes the work up again.
      return error instanceof Lost ? waited() : outcome("failed", (error as Error).message);
    }
  };
  return {
    done: waited(),
    cancel(reason = "") {
      if (!TEARDOWN.includes(reason)) {
        cancelled ??= call(cancel.tool, cancel.arguments);
        cancelled.catch(() => undefined);
      }
      waiting.abort();
    },
  };
}
