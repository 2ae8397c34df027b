import { memo, useLayoutEffect, useMemo, useRef } from "react";
import { sanitiseProse } from "../../ui/sanitise";
import { type Block, toBlocks } from "./blocks";

export const Html = memo(function Html({ html }: { html: string }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    element.current?.replaceChildren(sanitiseProse(html, () => undefined));
  }, [html]);
  return <div ref={element} className="dw-prose" />;
});

/** A finished text is parsed whole, since a link may be defined far from its use. */
export const Markdown = memo(function Markdown({
  text,
  isGrowing = false,
}: {
  text: string;
  isGrowing?: boolean;
}) {
  const known = useRef<Block[]>([]);
  const blocks = useMemo(
    () => (known.current = toBlocks(text, isGrowing ? known.current : [])),
    [text, isGrowing],
  );
  return blocks.map(({ html }, at) => html && <Html key={at} html={html} />);
});
