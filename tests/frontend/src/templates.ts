import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";

const FRONTEND_CLASSES = ["MarkdownNote", "Note", "PrimitiveNode", "Reroute"];

export interface Template {
  name: string;
  text: string;
}

interface SavedGraph {
  id?: string;
  nodes?: { type: string }[];
  definitions?: { subgraphs?: SavedGraph[] };
}

export async function installedClasses(server: URL): Promise<string[]> {
  const address = new URL("object_info", server);
  const response = await fetch(address, { redirect: "error" }).catch((cause: unknown) => {
    throw new Error(`no ComfyUI answers at ${server.href}`, { cause });
  });
  if (!response.ok) throw new Error(`${address.href} answered ${response.status}`);
  return Object.keys((await response.json()) as object).sort();
}

export function usableTemplates(directory: string, classes: string[]): Template[] {
  const known = new Set([...classes, ...FRONTEND_CLASSES]);
  return readdirSync(directory)
    .filter((file) => file.endsWith(".json"))
    .sort()
    .map((file) => ({
      name: basename(file, ".json"),
      text: readFileSync(join(directory, file), "utf8"),
    }))
    .filter(({ text }) => isUsable(JSON.parse(text) as SavedGraph, known));
}

function isUsable(root: SavedGraph, known: Set<string>): boolean {
  // Indexes and schemas lie beside the templates.
  if (!Array.isArray(root.nodes)) return false;
  const graphs = withDefinitions(root);
  const ids = new Set(graphs.map(({ id }) => id));
  return graphs.every(({ nodes = [] }) =>
    nodes.every(({ type }) => known.has(type) || ids.has(type)),
  );
}

function withDefinitions(graph: SavedGraph): SavedGraph[] {
  return [graph, ...(graph.definitions?.subgraphs ?? []).flatMap(withDefinitions)];
}
