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

/** Blocks go in runs, so that neither React nor the layout visits each one of a long reply. */
const RUN_LENGTH = 64;

const Run = memo(
  function Run({ blocks }: { blocks: Block[] }) {
    return (
      <div className="wb-run">
        {blocks.map(({ html }, at) => html && <Html key={at} html={html} />)}
      </div>
    );
  },
  ({ blocks: before }, { blocks }) =>
    before.length === blocks.length && before.every((block, at) => block === blocks[at]),
);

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
  return Array.from({ length: Math.ceil(blocks.length / RUN_LENGTH) }, (_, at) => (
    <Run key={at} blocks={blocks.slice(at * RUN_LENGTH, (at + 1) * RUN_LENGTH)} />
  ));
});
