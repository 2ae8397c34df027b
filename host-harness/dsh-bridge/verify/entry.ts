// The rules on a package's entry module.
import type { AnyNode } from "acorn";
import { nameOf, properties, readEntry } from "./modules";
import type { Package } from "./package";
import { rule } from "./rule";

const PARTS = ["name", "inject", "Config", "apply"];
/** A headless DSH lacks these, and older ones then do not boot. */
const OPTIONAL_SERVICES = ["webServer", "connection", "credentials"];

/** What DSH takes from the entry. A default export replaces all the named ones. */
function partsOf(plugin: Package): Map<string, AnyNode | undefined> {
  const { exports } = readEntry(plugin);
  const whole = exports.get("default");
  if (!exports.has("default")) return exports;
  return new Map(whole?.type === "ObjectExpression" ? properties(whole) : []);
}

export function checkEntry(plugin: Package) {
  return rule("R1", "The entry exports name, inject, Config and apply.", () => {
    const parts = partsOf(plugin);
    const missing = PARTS.filter((part) => !parts.has(part)).join(", ");
    const advice = readEntry(plugin).exports.has("default")
      ? `The default export replaces the named ones, and lacks ${missing}. Remove it.`
      : `The entry does not export ${missing}.`;
    return [missing && advice];
  });
}

export function checkServices(plugin: Package) {
  return rule("Optional services", "`inject` names no service that a headless DSH lacks.", () => {
    const inject = partsOf(plugin).get("inject");
    const listed = inject?.type === "ArrayExpression" ? inject.elements.map(nameOf) : [];
    const keyed =
      inject?.type === "ObjectExpression" ? properties(inject).map(([name]) => name) : [];
    const optional = [...listed, ...keyed].filter((name) => OPTIONAL_SERVICES.includes(name));
    return optional.map(
      (name) => `A headless DSH has no ${name}. Reach it with ctx.inject or ctx.get.`,
    );
  });
}

/** The fields of `Config = z.object({…})` whose chain of calls has neither `default` nor `required`. */
export function fieldsWithoutDefault(plugin: Package): string[] {
  const chain = (node?: AnyNode): [method: string, first?: AnyNode][] =>
    node?.type === "CallExpression" && node.callee.type === "MemberExpression"
      ? [[nameOf(node.callee.property), node.arguments[0]], ...chain(node.callee.object)]
      : [];
  const fields = chain(partsOf(plugin).get("Config")).find(([method]) => method === "object")?.[1];
  const isBare = (node: AnyNode) => {
    const methods = chain(node).map(([method]) => method);
    const isScalar = /^(string|number|natural|boolean|union)$/.test(methods.at(-1) ?? "");
    return isScalar && !methods.includes("default") && !methods.includes("required");
  };
  if (fields?.type !== "ObjectExpression") return [];
  return properties(fields).flatMap(([name, value]) => (isBare(value) ? [name] : []));
}
