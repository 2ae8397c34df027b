// Large, so it is loaded on demand.
import katex from "katex";
import css from "katex/dist/katex.min.css?raw";

const FONTS = import.meta.glob<string>("../../../node_modules/katex/dist/fonts/*.woff2", {
  query: "?inline",
  import: "default",
  eager: true,
  exhaustive: true,
});

// Given as bytes, a font needs no request, and so no leave from the page's content policy.
for (const [path, url] of Object.entries(FONTS)) {
  const [, family = "", face = ""] = /(KaTeX_\w+)-(\w+)\.woff2$/.exec(path) ?? [];
  const bytes = Uint8Array.from(atob(url.slice(url.indexOf(",") + 1)), (it) => it.charCodeAt(0));
  const weight = face.includes("Bold") ? "700" : "400";
  const style = face.includes("Italic") ? "italic" : "normal";
  document.fonts.add(new FontFace(family, bytes, { weight, style }));
}

const sheet = new CSSStyleSheet();
sheet.replaceSync(`${css.replace(/@font-face\{.*?\}/g, "")} .katex-display { margin: 0 }`);

/** In a shadow root, since DSH's page has the styles of another KaTeX. */
export function typeset(formula: HTMLElement) {
  const [shadow, holder] = [formula.attachShadow({ mode: "open" }), document.createElement("span")];
  shadow.adoptedStyleSheets = [sheet];
  shadow.append(holder);
  katex.render(formula.textContent, holder, {
    displayMode: formula.dataset.math === "display",
    throwOnError: false,
    errorColor: "var(--dw-danger)",
    strict: false,
    maxSize: 50,
  });
}
