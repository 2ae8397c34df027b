// Cuts long text into parts that are cheap to lay out.

const [HEAD_LINES, TAIL_LINES] = [300, 100];
/** A longer line counts as several, or a single one could stall the page. */
const LINE_LENGTH = 1000;

/** Where each line starts. */
function lineStarts(text: string): number[] {
  const starts = [];
  let end = -1;
  for (let at = 0; at < text.length; at = Math.min(end + 1, at + LINE_LENGTH)) {
    starts.push(at);
    if (end < at) end = text.indexOf("\n", at);
    if (end < 0) end = text.length;
  }
  return starts;
}

export function excerptOf(text: string): { head: string; omitted: number; tail: string } {
  const starts = lineStarts(text);
  const omitted = starts.length - HEAD_LINES - TAIL_LINES;
  if (omitted <= 0) return { head: text, omitted: 0, tail: "" };
  return {
    head: text.slice(0, starts[HEAD_LINES]),
    omitted,
    tail: text.slice(starts.at(-TAIL_LINES)),
  };
}

export function pagesOf(text: string): string[] {
  const starts = lineStarts(text).filter((_, line) => line % HEAD_LINES === 0);
  return starts.map((start, page) => text.slice(start, starts[page + 1]));
}
