// The plugin's routes. `types.ts` is made from the Rust types, by `npm run types`.

import { exchange, request, withQuery } from "../../ui/http";
import type { Language } from "../../ui/language";
import type * as Types from "./types";

export const PREFIX = "/comfyui";

export type Mode = "all" | "split" | "main";
export type Values = Record<string, unknown>;

export interface AssetSearch {
  query?: string;
  workflow?: string;
  since?: string;
  until?: string;
}

function call<T = unknown>(
  path: string,
  query: Parameters<typeof withQuery>[1] = {},
  body?: object,
) {
  return request<T>(withQuery(`${PREFIX}/${path}`, query), body);
}

export const api = {
  test: () => exchange<Types.Tested>(`${PREFIX}/test`, {}),
  configure: (patch: Values) => call("config", {}, { patch }),

  summaries: (query = "", tag = "") => call<Types.Summaries>("workflows/summaries", { query, tag }),
  item: (id: string) => call<Types.Item>("workflows/item", { id }),
  save: (workflow: object) => call<Types.Saved>("workflows", {}, workflow),
  remove: (id: string, deleteSkill: boolean) => call("workflows/delete", {}, { id, deleteSkill }),
  versions: (id?: string) => call<Types.Versions>("workflows/versions", { id }),
  restore: (id: string, version: number) => call("workflows/restore", {}, { id, version }),
  recognise: (lang: Language, asked: object) =>
    call<Types.Recognised>("workflows/recognize", { lang }, asked),
  inputOptions: (asked: object) => call<Types.InputOptions>("workflows/input-options", {}, asked),
  check: (id: string, parameters: Values, allowPaid: boolean) =>
    call<Types.Checked>("workflows/check", {}, { id, parameters, allowPaid }),
  run: (id: string, parameters: Values, allowPaid: boolean) =>
    call<Types.Started>("workflows/run", {}, { id, parameters, allowPaid }),

  canvases: () => call<Types.Canvases>("comfy-workflows"),
  canvas: (file: string) => call<Types.RawCanvas>("comfy-workflows", { file }),
  analyse: (file: string) => call<Types.Analysed>("comfy-workflows/analyze", { file }),
  extract: (lang: Language, file: string, mode: Mode) =>
    call<Types.Extracted>("comfy-workflows/extract", { lang }, { file, mode }),
  bring: (lang: Language, file: File, mode?: Mode) =>
    call<Types.Brought>("workflows/import/file", { lang, name: file.name, mode }, file),

  pack: (id: string) => call<Types.PackState>("workflows/skill", { id }),
  packFile: (id: string, path: string) => call<Types.PackFile>("workflows/skill", { id, path }),
  changePack: (id: string, change: object, lang?: Language) =>
    call<Types.PackState>("workflows/skill", { lang }, { id, ...change }),
  importIntoPack: (id: string, file: File, bucket?: string) =>
    call<Types.PackState>("workflows/skill/import", { id, name: file.name, bucket }, file),
  reveal: (id: string) => call("workflows/skill/reveal", {}, { id }),

  lastExport: () => call<Types.LastExport>("workflows/export/last"),
  analysePackage: (zip: File) => call<Types.Package>("workflows/import/analyze", {}, zip),
  importPackage: (lang: Language, zip: File, chosen: number[]) =>
    call<Types.Imported>("workflows/import/apply", { lang, select: chosen.join() }, zip),

  loadArea: () => call<Types.LoadArea>("loadarea"),
  changeSlots: (change: object) => call("current-image", {}, change),
  upload(file: File, subfolder = "") {
    const form = new FormData();
    form.set("subfolder", subfolder);
    form.set("image", file);
    return call<Types.Stored>("upload", {}, form);
  },

  assets: (search: AssetSearch & { offset?: number; limit?: number; promptId?: string }) =>
    call<Types.AssetPage>("assets", { ...search }),
  deleteAsset: (promptId: string) => call<Types.Deletion>("assets/delete", {}, { promptId }),
  jobs: (status: string, limit: number) => call<Types.JobPage>("jobs", { status, limit }),
  job: (promptId: string) => call<Types.JobState>("jobs/media", { promptId }),
  act: (action: object) => call("jobs/actions", {}, action),
};

export function fileUrl(
  route: "media" | "thumbnail",
  file: { filename: string; subfolder?: string; type?: string },
): string {
  return withQuery(`${PREFIX}/${route}`, {
    file: file.filename,
    subfolder: file.subfolder,
    type: file.type,
  });
}
