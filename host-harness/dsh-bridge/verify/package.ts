// A package's text files, from its folder or its tarball. None of its code runs here.
import { readFileSync, readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { list } from "tar";

const TEXT = /\.([cm]?[jt]sx?|json|ya?ml|md)$/i;
const MAX_TEXT_BYTES = 256 << 20;

export interface Manifest {
  name?: string;
  version?: string;
  type?: string;
  main?: string;
  types?: string;
  exports?: Record<string, unknown>;
  keywords?: string[];
  repository?: string | { url?: string };
  engines?: { dsh?: string };
  dependencies?: object;
  peerDependencies?: object;
  dsh?: { bundle?: { patch?: string } };
}

export interface Package {
  path: string;
  manifest: Manifest;
  /** By their path in the package. */
  files: Map<string, string>;
  /** Throws if the package lacks it. */
  read: (path: string | undefined, what: string) => string;
}

export async function readPackage(path: string): Promise<Package> {
  const files = new Map<string, string>();
  let bytes = 0;
  const isWanted = (name: string, size: number) =>
    TEXT.test(name) && (bytes += size) <= MAX_TEXT_BYTES;
  const add = (name: string, content: Uint8Array) =>
    files.set(name, new TextDecoder().decode(content));
  const walk = (folder: string) => {
    for (const entry of readdirSync(join(path, folder), { withFileTypes: true })) {
      const name = posix.join(folder, entry.name);
      if (entry.isDirectory() && !/^(\.|node_modules$)/.test(entry.name)) walk(name);
      if (entry.isFile() && isWanted(name, statSync(join(path, name)).size))
        add(name, readFileSync(join(path, name)));
    }
  };
  if (statSync(path).isDirectory()) {
    walk("");
  } else {
    await list({
      file: path,
      strict: true,
      onReadEntry(entry) {
        if (!isWanted(entry.path, entry.size)) return;
        const pieces: Buffer[] = [];
        entry.on("data", (piece: Buffer) => pieces.push(piece));
        entry.on("end", () => add(entry.path.replace(/^[^/]*\//, ""), Buffer.concat(pieces)));
      },
    }).catch((error: unknown) => {
      throw new Error(
        `${path} is not an npm tarball (${(error as Error).message}). Make one with \`npm pack\`.`,
      );
    });
  }
  if (bytes > MAX_TEXT_BYTES)
    throw new Error(`${path} has more than 256 MiB of text. Verify its tarball.`);

  const read = (name: string | undefined, what: string) => {
    if (!name) throw new Error(`package.json names no ${what}.`);
    const text = files.get(posix.normalize(name));
    if (text === undefined) throw new Error(`The ${what}, ${name}, is not in the package.`);
    return text;
  };
  const json = read("package.json", "manifest");
  try {
    return { path, files, read, manifest: { ...(JSON.parse(json) as Manifest) } };
  } catch (error) {
    throw new Error(`package.json is not JSON: ${(error as Error).message}`);
  }
}
