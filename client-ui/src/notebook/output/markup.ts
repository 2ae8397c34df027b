// Markdown as HTML that is not yet safe. Formulas are only marked, to be typeset later.
import { Marked, type TokenizerAndRendererExtension } from "marked";

const DISPLAYED = String.raw`\$\$([^]+?)\$\$|\\\[([^]+?)\\\]|(\\begin\{([a-zA-Z]+\*?)\}[^]+?\\end\{\4\})`;
/** Not `$5 and $6`. */
const INLINE = String.raw`\$(?!\s)((?:\\.|[^$\\\n])+?)(?<!\s)\$(?!\d)|\\\((.+?)\\\)`;

function formulas(
  level: "block" | "inline",
  look: string,
  pattern: string,
): TokenizerAndRendererExtension {
  const atStart = new RegExp(`^(?:${pattern})${level === "block" ? " *(?:\n|$)" : ""}`);
  return {
    name: `${level}-${look}`,
    level,
    start: (text) => (level === "inline" ? /\$|\\[[(]|\\begin/.exec(text)?.index : undefined),
    tokenizer(text) {
      const match = atStart.exec(text);
      const tex = match?.[1] ?? match?.[2] ?? match?.[3];
      if (match && tex && !tex.includes("$$"))
        return { type: `${level}-${look}`, raw: match[0], tex };
    },
    renderer: ({ tex }) =>
      `<span data-math="${look}">${String(tex).replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</span>`,
  };
}

const marked = new Marked({
  extensions: [
    formulas("inline", "inline", INLINE),
    formulas("inline", "display", DISPLAYED),
    formulas("block", "display", DISPLAYED),
  ],
});

export function toHtml(markdown: string): string {
  return marked.parse(markdown, { async: false });
}

/** A `text/latex` output as Markdown. It may come with or without delimiters. */
export function latexAsMarkdown(latex: string): string {
  return /\$|^\s*\\[[(]/.test(latex)
    ? latex.replace(/^\$\\displaystyle([^$]+)\$$/, "$$$$$1$$$$")
    : `$$${latex}$$`;
}
