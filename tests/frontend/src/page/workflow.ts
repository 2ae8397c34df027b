import { discardFrames, settle } from "./frames.ts";
import { app } from "./frontend.ts";

export async function load(graph: string): Promise<void> {
  // Or the last graph's unfinished work could fail this one, and its 3D viewers would go on drawing.
  discardFrames();
  const store = app.extensionManager.workflow;
  const previous = [...store.openWorkflows];
  // With no active workflow, the frontend renders no thumbnail of it.
  store.activeWorkflow = null;
  await app.loadGraphData(JSON.parse(graph), true, false, null, {
    deferWarnings: true,
    skipAssetScans: true,
  });
  // A failed load shows a dialog and returns normally.
  if (store.openWorkflows.length === previous.length) throw new Error("the graph does not load");
  for (const workflow of previous) await store.closeWorkflow(workflow);
  await settle();
}

export function save(): string {
  return JSON.stringify(app.rootGraph.serialize());
}

export async function toPrompt(): Promise<string> {
  return JSON.stringify((await app.graphToPrompt()).output);
}
