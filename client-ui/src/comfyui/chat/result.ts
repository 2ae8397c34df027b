// A tool's result as a card needs it. It may come from a conversation that the original plugin wrote.

import { fieldsOf, toText } from "../../ui/json";
import { fileUrl } from "../api/routes";
import type { Shown } from "../media/Preview";

const KINDS = ["image", "video", "audio"] as const;

function listOf(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.map(fieldsOf) : [];
}

/** Its links may be for another origin or a local copy, so each file is asked for by name. */
function filesOf(run: Record<string, unknown>): Shown[] {
  return listOf(run.media).map((media) => {
    const file = {
      filename: toText(media.filename),
      subfolder: toText(media.subfolder),
      type: toText(media.type),
    };
    const kind = KINDS.find((kind) => kind === media.kind) ?? "other";
    return {
      kind,
      filename: file.filename,
      url: fileUrl("media", file),
      name: toText(media.name) || undefined,
      promptId: toText(run.promptId),
    };
  });
}

export function readResult(structured: unknown) {
  const outer = fieldsOf(structured);
  const run = fieldsOf(outer.result ?? outer.background ?? outer);
  const runs = Array.isArray(run.runs) ? listOf(run.runs) : [run];
  return {
    action: toText(outer.action),
    name: toText(outer.workflowName ?? outer.name ?? run.label),
    workflows: typeof outer.total === "number" ? outer.total : listOf(outer.workflows).length,
    canvases: listOf(outer.comfyuiWorkflows).length,
    promptId: toText(run.promptId),
    status: run.kind === "background" ? "running" : toText(run.status),
    elapsedMs: typeof run.elapsedMs === "number" ? run.elapsedMs : undefined,
    summary: toText(run.summary),
    error: runs.flatMap(({ error }) => (error ? [toText(error)] : [])).join("\n"),
    files: runs.flatMap(filesOf),
    texts: runs.flatMap(({ texts }) => listOf(texts).map(({ text }) => toText(text))),
  };
}

export function highlight(structured: unknown): string | undefined {
  const { files, status, promptId } = readResult(structured);
  return files.length || status === "running" ? promptId : undefined;
}
