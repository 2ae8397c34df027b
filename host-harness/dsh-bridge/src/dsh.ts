// The parts of DSH that the bridge uses, from 0.1.0-rc.8 to 0.2.1.
import type { IncomingMessage, ServerResponse } from "node:http";
import type { Readable, Writable } from "node:stream";

export type Disposer = () => unknown;

export interface Session {
  header: { id: string; cwd?: string; parentSession?: string };
}

export interface Agent {
  id: string;
  session: Session;
}

export interface Execution {
  callId: string;
  rootCallId?: string;
  token?: unknown;
  agent?: Agent;
  signal: AbortSignal;
}

export interface ToolResult {
  isError: boolean;
  value?: unknown;
  error?: { message: string; info?: { code: string } };
}

interface Chunk {
  type: string;
  text?: string;
  reason?: { kind: string; failure?: { code: string; message: string } };
}

export interface ToolDefinition<Value> {
  name: string;
  description: string;
  parameters: object;
  output: {
    schema: object;
    render: (given: unknown, value: Value) => object[];
    presentationMeta?: (given: unknown, value: Value) => unknown;
  };
  execute: (given: unknown, execution: Execution) => Promise<Value>;
  isConcurrencySafe?: () => boolean;
}

export interface Child {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  done: Promise<{ exitCode: number | null; signal: string | null }>;
  terminate: () => void;
}

export interface JobOutcome {
  status: "completed" | "killed" | "failed";
  /** The text, before 0.2. */
  output: string;
  /** The text, from 0.2. */
  result: string;
}

/** One plugin's row in the profile. */
export interface Row {
  options: { id: string; name: string };
  disabled: boolean;
  /** It has no `uid` once it is being disposed of. */
  fiber?: { uid: number | null; state: number; await: () => Promise<unknown> };
}

export type Handler = (request: IncomingMessage, response: ServerResponse) => void;

export interface Services {
  agentDefaultModel: { currentSelection: () => { provider: string; model: string } };
  agents: { get: (id: string) => Agent | undefined; list: () => Agent[]; roots: () => Agent[] };
  approval: {
    effectivePolicy: (session: Session) => string;
    request: (
      request: object,
    ) => Promise<"allowed-once" | "rejected" | "cancelled" | "unavailable">;
  };
  attachments: { saveImage: (image: { data: Uint8Array; mediaType: string }) => Promise<object> };
  commands: {
    register: (command: {
      name: string;
      description: string;
      handler: () => Promise<{ kind: "success" | "error"; text: string }>;
    }) => Disposer;
  };
  connection: {
    /** Where DSH has a login. */
    requestRejection?: (request: IncomingMessage) => number | undefined;
    trustedHosts?: string[];
  };
  credentials: { resolve: (name: string) => Promise<{ value: string } | undefined> };
  jobs: {
    start: (job: {
      kind: string;
      label: string;
      owner: Agent | string;
      run: () => { cancel: (reason?: string) => void; done: Promise<JobOutcome> };
    }) => string;
  };
  llm: {
    listProviders: () => { id: string }[];
    listModels: (provider: string) => Promise<{ provider: string; id: string; name: string }[]>;
    resolveModelInfo: (
      provider: string,
      model: string,
    ) => Promise<{ reasoning?: { efforts: { id: string }[] } }>;
    stream: (options: object) => AsyncIterable<Chunk>;
  };
  loader: { entries: () => Iterable<Row>; await: () => Promise<void> };
  sandboxPolicy: { resolve: (request: { session: Session }) => { mode: string } };
  settings:
    | { configure: (presentation: { auto: boolean }, owner: unknown) => Disposer }
    | {
        register: <T>(
          namespace: string,
          schema: (value: never) => T,
        ) => { get: () => T; watch: (changed: () => void) => Disposer };
      };
  skills: {
    register: (skill: {
      name: string;
      description: string;
      source: "runtime";
      content: string;
    }) => Disposer;
  };
  subagents: { drainChildren?: (parent: Agent, ids: string[]) => Promise<void> };
  subprocess: {
    spawn: (program: { argv: string[]; cwd: string; graceMs: number; stdio: object }) => Child;
  };
  systemPrompt: {
    section: (section: { name: string; order: number; text: string }) => Disposer;
    variable: (name: string, value: () => string) => Disposer;
  };
  tools: {
    register: <Value>(tool: ToolDefinition<Value>) => Disposer;
    schemas: (
      agent: Agent,
    ) => Pick<ToolDefinition<unknown>, "name" | "description" | "parameters">[];
    execute: (
      call: Execution & { name: string; arguments: unknown; parent?: unknown },
    ) => Promise<ToolResult>;
  };
  webServer: {
    port: number;
    protocol?: string;
    register: (route: { kind: "exact" | "prefix"; path: string; handler: Handler }) => Disposer;
  };
  workingDirectory: { get: (session: Session) => string };
}

/** A context may be asked for the services `Has`. Any other must come from `get`. */
export type Context<Has extends keyof Services = never> = Pick<Services, Has> & {
  /** The profile's folder. */
  baseUrl?: string;
  fiber: unknown;
  logger: { warn: (format: string, message: string) => void };
  get: <Name extends keyof Services>(name: Name) => Services[Name] | undefined;
  inject: <Name extends keyof Services>(names: Name[], use: (ctx: Context<Name>) => void) => void;
  effect: (start: () => Disposer) => Disposer;
  on: (event: string, listener: (...values: never[]) => unknown) => Disposer;
};
