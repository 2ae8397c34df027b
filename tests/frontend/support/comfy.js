// The real ComfyUI, and prompts for it.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

export const { COMFYUI_URL, COMFYUI_BASE } = process.env;

export const CANVAS = readFileSync(new URL("../../canvases/subgraph.json", import.meta.url));

export async function comfy(path, body) {
  const sent = body && { method: "POST", body: JSON.stringify(body) };
  return (await fetch(COMFYUI_URL + path, sent)).json().catch(() => undefined);
}

/** Saves a canvas as the editor does. */
export function saveCanvas(name, content = CANVAS) {
  const path = join(COMFYUI_BASE, "user/default/workflows", name);
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

const node = (class_type, inputs) => ({ class_type, inputs });
const save = (source) => node("SaveImage", { images: [source, 0], filename_prefix: "page/hills" });

/** A picture that takes some seconds, with progress. */
export function hills(seconds = 0, side = 256) {
  const seed = Math.floor(Math.random() * 1e9);
  return {
    1: node("TestHills", { prompt: "Hills at dawn", seed, width: side, height: side }),
    2: node("TestSleep", { image: ["1", 0], seconds }),
    3: save("2"),
  };
}

export function scaled() {
  const size = { width: 64, height: 64, upscale_method: "area", crop: "disabled" };
  return {
    1: node("LoadImage", { image: "unset.png" }),
    2: node("ImageScale", { image: ["1", 0], ...size }),
    3: save("2"),
  };
}
