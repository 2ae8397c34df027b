import type { Oracle, Outcome } from "../protocol.ts";
import { seedFrontend, withOtherClock, withRandom } from "./chance.ts";
import { editAtRandom } from "./editor.ts";
import { takeOverFrames } from "./frames.ts";
import { app } from "./frontend.ts";
import { load, save, toPrompt } from "./workflow.ts";

async function makeCase(template: string, seed: string, classes: string[]): Promise<Outcome> {
  let stage = "loading";
  try {
    seedFrontend(`${seed} load`);
    await load(template);
    stage = "editing";
    const edits = await editAtRandom(seed, classes);
    const graph = save();

    stage = "reloading";
    seedFrontend(`${seed} reload`);
    await load(graph);
    stage = "converting";
    const prompt = await withRandom(0, toPrompt);
    if ((await withOtherClock(() => withRandom(0, toPrompt))) !== prompt) {
      return { dropped: "depends on the clock" };
    }
    for (const fraction of [0.5, 1 - Number.EPSILON]) {
      if ((await withRandom(fraction, toPrompt)) !== prompt) {
        return { dropped: "depends on Math.random" };
      }
    }
    return { edits, graph, prompt };
  } catch (error) {
    const dropped = `throws while ${stage}`;
    return {
      dropped,
      detail: `${dropped}: ${error instanceof Error ? error.message : String(error)}`,
    };
  }
}

async function start(): Promise<Oracle> {
  while (app.extensionManager.spinner) await new Promise((resolve) => setTimeout(resolve, 50));
  app.canvas.pause_rendering = true;
  document.body.style.display = "none";
  takeOverFrames();
  return { makeCase };
}

window.oracle = start();
