// What a package's modules export and import, read from their syntax.
import { posix } from "node:path";
import { type AnyNode, type ObjectExpression, type Program, parse } from "acorn";
import type { Package } from "./package";

export interface Module {
  /** Each with its value, where that stands in the package. */
  exports: Map<string, AnyNode | undefined>;
  /** The relative imports of this module and of those that it imports. */
  imports: string[];
}

/** The module that DSH loads. */
export function readEntry(plugin: Package): Module {
  const { exports, main } = plugin.manifest;
  const named = exports?.["."] as string | { import?: unknown; default?: unknown } | undefined;
  const paths = typeof named === "object" ? [named.import, named.default] : [named];
  return readModule(plugin, paths.find((path) => typeof path === "string") ?? main, new Map());
}

export function properties({ properties }: ObjectExpression): [string, AnyNode][] {
  return properties.flatMap((it) => (it.type === "Property" ? [[nameOf(it.key), it.value]] : []));
}

export function nameOf(node: AnyNode | null): string {
  return node?.type === "Identifier"
    ? node.name
    : node?.type === "Literal"
      ? String(node.value)
      : "";
}

function readModule(plugin: Package, path: string | undefined, seen: Map<string, Module>): Module {
  const [text, place] = [plugin.read(path, "module"), posix.normalize(path ?? "")];
  const module: Module = seen.get(place) ?? { exports: new Map(), imports: [] };
  if (seen.has(place)) return module;
  seen.set(place, module);
  const values = new Map<string, AnyNode | undefined>();
  const exported: [name: string, value: () => AnyNode | undefined][] = [];

  for (const statement of syntaxOf(text, place).body) {
    const from = "source" in statement && statement.source ? String(statement.source.value) : "";
    let source: Module | undefined;
    if (from.startsWith(".")) {
      const target = posix.join(posix.dirname(place), from);
      if (/\.m?js$/.test(target)) source = readModule(plugin, target, seen);
      module.imports = [...new Set([...module.imports, from, ...(source?.imports ?? [])])];
    }
    const declared = declarations(
      statement.type === "ExportNamedDeclaration" ? statement.declaration : statement,
    );
    declared.forEach(([name, value]) => values.set(name, value));

    if (statement.type === "ImportDeclaration") {
      for (const it of statement.specifiers)
        values.set(
          it.local.name,
          source?.exports.get("imported" in it ? nameOf(it.imported) : "default"),
        );
    } else if (statement.type === "ExportAllDeclaration" && !statement.exported) {
      source?.exports.forEach(
        (value, name) => name === "default" || exported.push([name, () => value]),
      );
    } else if (statement.type === "ExportDefaultDeclaration") {
      const { declaration: it } = statement;
      exported.push(["default", () => (it.type === "Identifier" ? values.get(it.name) : it)]);
    } else if (statement.type === "ExportNamedDeclaration") {
      declared.forEach(([name, value]) => exported.push([name, () => value]));
      for (const { local, exported: as } of statement.specifiers)
        exported.push([nameOf(as), () => (from ? source?.exports : values)?.get(nameOf(local))]);
    }
  }
  exported.forEach(([name, value]) => module.exports.set(name, value()));
  return module;
}

function syntaxOf(text: string, place: string): Program {
  try {
    return parse(text, { ecmaVersion: "latest", sourceType: "module" });
  } catch (error) {
    throw new Error(`${place} is not an ES module: ${(error as Error).message}`);
  }
}

function declarations(node?: AnyNode | null): [string, AnyNode | undefined][] {
  if (node?.type === "VariableDeclaration")
    return node.declarations.map((it) => [nameOf(it.id), it.init ?? undefined]);
  return node?.type === "FunctionDeclaration" || node?.type === "ClassDeclaration"
    ? [[nameOf(node.id), node]]
    : [];
}
