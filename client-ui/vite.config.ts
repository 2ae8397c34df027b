// Builds one bundle: `--mode shell`, or `--mode <plugin>`. The harness embeds the gzipped files.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { type Plugin, defineConfig } from "vite";

const SHARED = ["react", "react-dom", "react/jsx-runtime"];

/** A plugin's client takes React from the page that it is in. */
const sharedReact: Plugin = {
  name: "shared-react",
  enforce: "pre",
  resolveId: (id) => (SHARED.includes(id) ? `\0shared:${id}.cjs` : null),
  load(id) {
    const name = /^\0shared:(.*)\.cjs$/.exec(id)?.[1];
    return name && `module.exports = globalThis.dshWasmShared[${JSON.stringify(name)}];`;
  },
};

const gzipped: Plugin = {
  name: "gzipped",
  writeBundle({ dir = "" }, files) {
    for (const path of Object.keys(files).map((name) => join(dir, name))) {
      writeFileSync(path, gzipSync(readFileSync(path), { level: 9 }));
    }
  },
};

export default defineConfig(({ mode }) => ({
  base: "./",
  logLevel: "error",
  plugins: mode === "shell" ? [gzipped] : [sharedReact, gzipped],
  build: {
    outDir: process.env.BUNDLE_DIR ?? `../target/client/${mode}`,
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: {
      input: `src/${mode}/main.tsx`,
      preserveEntrySignatures: "allow-extension",
      output: { entryFileNames: "main.js", chunkFileNames: "[name].js" },
    },
  },
}));
