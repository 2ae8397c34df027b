import { useEffect, useRef, useState } from "react";
import { useText } from "../../ui/language";
import css from "./frame.css?inline";

const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:";
const HEAD = `<!doctype html><meta http-equiv="Content-Security-Policy" content="${POLICY}"><style>${css}</style>`;
const INHERITED = [
  "color",
  "color-scheme",
  "font-family",
  "--dw-line",
  "--dw-hover",
  "--dw-accent",
];

/** Keeps a frame as tall as its content, in the page's theme, and from holding on to the keys. */
function attend(frame: HTMLIFrameElement, inner: Document) {
  const root = inner.documentElement;
  const fit = () => {
    const scrollbar = frame.clientHeight - root.clientHeight;
    frame.style.height = `${Math.ceil(root.getBoundingClientRect().height) + scrollbar}px`;
  };
  const paint = () => {
    const outer = getComputedStyle(frame);
    for (const name of INHERITED) root.style.setProperty(name, outer.getPropertyValue(name));
  };
  inner.addEventListener("click", () => {
    if (inner.getSelection()?.isCollapsed)
      frame.closest<HTMLElement>(".nb-cell")?.focus({ preventScroll: true });
  });
  const [size, theme] = [new ResizeObserver(fit), new MutationObserver(paint)];
  paint();
  fit();
  size.observe(root);
  theme.observe(document.body, { attributes: true });
  return () => [size, theme].forEach((observer) => observer.disconnect());
}

/** The frame shares the page's origin so that it can be measured. It must never be allowed scripts. */
export function HtmlFrame({ html }: { html: string }) {
  const [t, frame] = [useText(), useRef<HTMLIFrameElement>(null)];
  const [inner, setInner] = useState<Document | null>(null);
  useEffect(
    () => (frame.current && inner ? attend(frame.current, inner) : undefined),
    [frame, inner],
  );
  return (
    <iframe
      ref={frame}
      className="nb-frame"
      title={t("HTML output", "HTML 输出")}
      sandbox="allow-same-origin allow-popups allow-popups-to-escape-sandbox"
      srcDoc={HEAD + html}
      onLoad={({ currentTarget }) => setInner(currentTarget.contentDocument)}
    />
  );
}
