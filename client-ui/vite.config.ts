// Builds one bundle. The harness embeds those of `--mode shell` and `--mode <plugin>`, gzipped.
// That of `--mode dsh` goes into the bridge's package.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { type Plugin, defineConfig } from "vite";
import bridge from "../host-harness/dsh-bridge/package/package.json" with { type: "json" };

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

/** DSH loads a classic script, and lends it React through `require`. */
const FOR_DSH = {
  format: "cjs",
  postBanner: `window.__ModuleLoader__.load({ id: "${bridge.name}", factory(require) { const exports = {};`,
  postFooter: "return exports; } });",
} as const;

const PLUGINS: Record<string, Plugin[]> = { shell: [gzipped], dsh: [], test: [] };

export default defineConfig(({ mode }) => ({
  base: "./",
  logLevel: "error",
  plugins: PLUGINS[mode] ?? [sharedReact, gzipped],
  build: {
    outDir: process.env.BUNDLE_DIR ?? `../target/client/${mode}`,
    emptyOutDir: true,
    modulePreload: false,
    rolldownOptions: {
      input: `src/${mode}/main.tsx`,
      preserveEntrySignatures: "allow-extension",
      external: mode === "dsh" ? SHARED : [],
      output: {
        entryFileNames: "main.js",
        chunkFileNames: "[name].js",
        ...(mode === "dsh" && FOR_DSH),
      },
    },
  },
}));
