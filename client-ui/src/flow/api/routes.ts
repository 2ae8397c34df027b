import { createContext, useContext } from "react";
import { request, withQuery } from "../../ui/http";
import type { Template } from "../template/read";
import type {
  Diff,
  Entry,
  Listing,
  RunResult,
  RunSummary,
  Saved,
  Stamp,
  Trace,
  Validation,
} from "./types";

export const PREFIX = "/flow";

/** DSH's conversation, which owns the runs. Standalone there is none. */
export const ConversationContext = createContext<string | undefined>(undefined);

type Query = Parameters<typeof withQuery>[1];
export type Resolution = "retry" | "fail" | { output: unknown };
export type Order =
  | { action: "pause" | "cancel" }
  | { action: "resume"; unknownNodeResolutions?: Record<string, Resolution> }
  | { action: "signal"; signal: string; payload?: unknown };
export interface Rerun {
  fromNode?: string;
  revision?: number;
}
type Start = ({ id: string; revision: number } | { template: Template }) & { inputs: unknown };

export function useApi() {
  const sid = useContext(ConversationContext);
  const url = (path: string, query?: Query) => withQuery(PREFIX + path, { ...query, sid });
  const draft = (id: string) => `/templates/${encodeURIComponent(id)}`;
  const run = (id: string) => `/runs/${encodeURIComponent(id)}`;
  const expecting = (it: Stamp) => ({
    expectedRevision: it.revision,
    expectedHash: it.contentHash,
  });
  return {
    sid,
    catalog: () => request<Listing>(url("/catalog")),
    entries: async () => (await request<{ workflows: Entry[] }>(url("/templates"))).workflows,
    draft: (id: string) => request<Saved>(url(draft(id))),
    revision: (id: string, revision: number) =>
      request<Saved>(url(`${draft(id)}/revisions/${revision}`)),
    create: (template: Template) => request<Saved>(url("/templates"), { template }),
    update: (base: Stamp, template: Template) =>
      request<Saved>(url(draft(base.id)), { template, ...expecting(base) }, "PUT"),
    publish: (base: Stamp) => request<Stamp>(url(`${draft(base.id)}/publish`), expecting(base)),
    diff: (id: string, template: Template, revision?: number) =>
      request<Diff>(url(`${draft(id)}/diff`), { template, revision }),
    validate: (template: Template) => request<Validation>(url("/validate"), { template }),
    read: async (template: string) =>
      (await request<{ template: Template }>(url("/read"), { template })).template,
    addExample: () => request<Stamp>(url("/examples"), {}),
    runs: async (limit: number) =>
      (await request<{ runs: RunSummary[] }>(url("/runs", { limit }))).runs,
    trace: (id: string, query?: Query) => request<Trace>(url(run(id), { limit: 0, ...query })),
    eventsUrl: (id: string, after: number) => url(`${run(id)}/events`, { after }),
    start: (start: Start) => request<RunResult>(url("/runs"), start),
    control: (id: string, order: Order) => request<RunResult>(url(`${run(id)}/control`), order),
    rerun: (id: string, rerun: Rerun) => request<RunResult>(url(`${run(id)}/rerun`), rerun),
    decide: (id: string, token: string, approved: boolean) =>
      request<RunResult>(url(`${run(id)}/approval`), { token, approved }),
  };
}
