// What the verifier and its observer inside DSH agree on.

/** The waterfalls that a turn with a tool call passes, in order. */
export const CHAIN = [
  "system-prompt/assemble",
  "agent/pre-step",
  "agent/request",
  "llm/stream",
  "tools/pre-execute",
  "tools/execute",
  "tools/post-execute",
];

/** The observer's own tool, so that a package without tools gets such a turn too. */
export const ECHO = "verify_echo";

export interface Task {
  /** The file that takes an `Observed`. */
  report: string;
  /** With this it unloads that package and ends DSH. Without it, it watches a turn. */
  unload?: string;
}

export interface Observed {
  events: string[];
  unknownTools: string[];
  /** Absent until the package has been unloaded. */
  leftovers?: string[];
}
