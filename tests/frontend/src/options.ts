import { parseArgs } from "node:util";

const USAGE = "usage: npm run cases -- --url URL --templates DIR --seed N --count N --out DIR";

export function readOptions() {
  const text = { type: "string" } as const;
  const { url, templates, seed, count, out } = parseArgs({
    options: { url: text, templates: text, seed: text, count: text, out: text },
  }).values;
  if (!url || !templates || !seed || !count || !out) throw new Error(USAGE);
  if (!/^https?:\/\//.test(url)) throw new Error(`--url must be an HTTP address, not ${url}`);
  return {
    url: new URL(url),
    templates,
    seed: wholeNumber("seed", seed),
    count: wholeNumber("count", count),
    out,
  };
}

function wholeNumber(option: string, text: string): number {
  if (!/^\d+$/.test(text)) throw new Error(`--${option} must be a whole number, not ${text}`);
  return Number(text);
}
