// Bundles `--mode bridge` or `--mode verify` into the folder in BUNDLE_DIR.
import { argv, env } from "node:process";
import { build } from "esbuild";

const MODES = {
  bridge: { entryPoints: ["src/index.ts"], external: ["@deepseek-ai/schemastery"] },
  verify: { entryPoints: ["verify/main.ts", "verify/observer.ts"], minify: true },
};

await build({
  ...MODES[argv.at(-1)],
  outdir: env.BUNDLE_DIR,
  bundle: true,
  platform: "node",
  format: "esm",
  logLevel: "error",
  // Some dependencies are CommonJS.
  banner: {
    js: `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);`,
  },
});
