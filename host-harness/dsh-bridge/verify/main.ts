// `dsh-wasm verify` for a DSH plugin package. It is given JSON as its argument, and prints JSON.
import { checkEntry, checkServices } from "./entry";
import { runOnHost } from "./host";
import { checkManifest, checkPatch, securityWarnings } from "./manifest";
import { readPackage } from "./package";

interface Asked {
  path: string;
  /** An empty folder. */
  scratch: string;
  host: string | null;
  patch: string | null;
}

try {
  const { path, scratch, host, patch } = JSON.parse(process.argv[2] ?? "") as Asked;
  const plugin = await readPackage(path);
  const rules = [checkEntry, checkPatch, checkManifest, checkServices].map((check) =>
    check(plugin),
  );
  const run = host ? await runOnHost(plugin, host, scratch, patch) : undefined;
  const findings = {
    ...run,
    plugin: plugin.manifest.name ?? path,
    version: plugin.manifest.version ?? "",
    rules: [...rules, ...(run?.rules ?? [])],
    warnings: securityWarnings(plugin),
  };
  console.log(JSON.stringify(findings));
} catch (error) {
  console.error((error as Error).message);
  process.exitCode = 1;
}
