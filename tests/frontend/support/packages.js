// Small DSH packages that follow every rule, unless they are told otherwise.
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { SCRATCH } from "./harness.js";

/** Gives its tarball. `body` is that of `apply`, and `more` follows it. */
export function makePackage(given = {}) {
  const {
    name = "@test/dsh-small",
    id = "small",
    inject = ["tools"],
    body = "",
    more = "",
    row = "",
  } = given;
  const manifest = {
    name,
    version: "1.0.0",
    type: "module",
    main: "index.js",
    types: "index.d.ts",
    exports: { ".": "./index.js" },
    keywords: ["dsh", "deepseek-harness", "dsh-plugin"],
    repository: "git+file:///small.git",
    engines: { dsh: ">=0.1.0-rc.8" },
    dependencies: { "@deepseek-ai/schemastery": "3.18.4" },
    dsh: { bundle: { patch: "./cordis.patch.yml" } },
    ...given.manifest,
  };
  const files = {
    "package.json": JSON.stringify(manifest),
    "cordis.patch.yml": `- insert:\n    - id: ${id}\n      name: "${name}"\n      ${row}\n`,
    "README.md": `dsh plugin add ${name}. It has the rights of the DSH process.`,
    "index.js": `import z from "@deepseek-ai/schemastery";
      export const name = "${id}", inject = ${JSON.stringify(inject)};
      export const Config = z.object({ size: z.number()${given.field ?? ".default(1)"} });
      export function apply(ctx) { ${body} }
      ${more}`,
    ...given.files,
  };
  const folder = mkdtempSync(join(SCRATCH, "package-"));
  mkdirSync(join(folder, "package"));
  for (const [path, text] of Object.entries(files))
    writeFileSync(join(folder, "package", path), text);
  execFileSync("tar", ["-czf", "small.tgz", "package"], { cwd: folder });
  return join(folder, "small.tgz");
}
