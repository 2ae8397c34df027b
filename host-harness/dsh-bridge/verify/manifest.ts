// The rules on a package's other files.
import { LineCounter, isPair, parseDocument, visit } from "yaml";
import { fieldsWithoutDefault } from "./entry";
import { readEntry } from "./modules";
import type { Package } from "./package";
import { type Rule, rule } from "./rule";

const KEYWORDS = ["dsh", "deepseek-harness", "dsh-plugin"];
const SEMANTIC = /^\d+\.\d+\.\d+(-[\w.-]+)?(\+[\w.-]+)?$/;

const WARNINGS: [rule: string, sign: RegExp, advice: string][] = [
  [
    "P202",
    /["'](node:)?child_process["']/,
    "uses child_process. Start programs through ctx.subprocess.",
  ],
  [
    "P401",
    /["']sidebar\.(workspaces|settings)["']/,
    "names a slot that has room for only one plugin.",
  ],
];

export function checkPatch(plugin: Package) {
  return rule("R2", "The patch has `!!js` only below `config`.", () => {
    const [path, lineCounter] = [plugin.manifest.dsh?.bundle?.patch, new LineCounter()];
    const document = parseDocument(plugin.read(path, "patch (dsh.bundle.patch)"), { lineCounter });
    const faults = document.errors.map(({ message }) => `The patch is not YAML: ${message}`);
    visit(document, {
      Node(_, { tag, range }, above) {
        if (
          tag !== "tag:yaml.org,2002:js" ||
          above.some((it) => isPair(it) && String(it.key) === "config")
        )
          return;
        const { line } = lineCounter.linePos(range?.[0] ?? 0);
        faults.push(
          `Line ${line} of the patch has !!js outside config. Switch features with config fields.`,
        );
      },
    });
    return faults;
  });
}

export function checkManifest(plugin: Package): Rule {
  const { manifest: it, files } = plugin;
  const checked = rule(
    "Package",
    "The name, fields, files and README follow the conventions.",
    () => {
      const readme = [...files].find(([name]) => /^readme\.md$/i.test(name))?.[1] ?? "";
      const lacks = (field: string, value: unknown) => !value && `package.json lacks ${field}.`;
      const needed = Object.keys({ ...it.dependencies, ...it.peerDependencies });
      return [
        !/^@[a-z0-9][a-z0-9._-]*\/dsh-[a-z0-9._-]+$/.test(it.name ?? "") &&
          "The name must be like @scope/dsh-x, in lower case.",
        !SEMANTIC.test(it.version ?? "") && "The version must be semantic, such as 0.1.0.",
        lacks(`"type": "module"`, it.type === "module"),
        lacks("main", it.main),
        lacks("types", it.types),
        lacks(`exports["."]`, it.exports?.["."]),
        lacks("repository", it.repository),
        lacks("engines.dsh", it.engines?.dsh),
        ...KEYWORDS.map((word) => lacks(`the keyword ${word}`, it.keywords?.includes(word))),
        needed.some((name) => /^(@deepseek-ai\/)?cordis$/.test(name)) &&
          "cordis may be only a dev dependency.",
        !/dsh plugin\b.*\badd\b/.test(readme) &&
          "The README must give the `dsh plugin add` command.",
        !/rights|permissions|privileges|权限/i.test(readme) &&
          "The README must say that a plugin has the rights of the DSH process.",
        !plugin.read(it.dsh?.bundle?.patch, "patch (dsh.bundle.patch)").includes(it.name ?? "") &&
          "The patch has no row for this package.",
        ...readEntry(plugin).imports.map(
          (from) => !/\.(m?js|json)$/.test(from) && `The import of ${from} needs its .js.`,
        ),
        ...fieldsWithoutDefault(plugin).map(
          (field) => `Config.${field} needs .default() or .required().`,
        ),
      ];
    },
  );
  if (!checked.pass || typeof it.repository === "string" || it.repository?.url) return checked;
  return {
    ...checked,
    warn: true,
    detail: "The repository has no url. Add one before publishing.",
  };
}

export function securityWarnings({ files }: Package) {
  const code = [...files].filter(([name]) => /\.[cm]?[jt]sx?$/.test(name));
  return WARNINGS.flatMap(([rule, sign, advice]) =>
    code.flatMap(([name, text]) =>
      sign.test(text) ? [{ rule, detail: `${name} ${advice}` }] : [],
    ),
  );
}
