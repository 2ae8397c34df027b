// Times comfyui-mcp's converter: the median of five for each canvas, then the median of those.
import { readFileSync } from "node:fs";
import { pathToFileURL } from "node:url";

const module = pathToFileURL("../npm/node_modules/comfyui-mcp/dist/services/workflow-converter.js");
const { convertUiToApi } = await import(module);
const [definitions, canvases] = process.argv.slice(2).map((path) => readFileSync(path, "utf8"));
const classes = JSON.parse(definitions);
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

function time(text) {
  const started = performance.now();
  convertUiToApi(JSON.parse(text), classes);
  return performance.now() - started;
}

console.log(median(canvases.split("\n").map((text) => median(Array(5).fill(text).map(time)))));
