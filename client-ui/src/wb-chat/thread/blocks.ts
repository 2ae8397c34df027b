// Markdown as blocks of HTML that is not yet safe. Of a growing text, only the end is parsed again.
import { Marked } from "marked";

export interface Block {
  raw: string;
  html: string;
}

/** More text can still change these: a list takes in what follows its blank line. */
const UNSETTLED = 3;

// In a chat, `Vec<T>` and `<div>` are meant to be read. Only tables need `<br>`.
const marked = new Marked({
  breaks: true,
  tokenizer: {
    html: () => undefined,
    tag: (text) => (/^<br ?\/?>/i.test(text) ? false : undefined),
  },
});

export function toBlocks(markdown: string, before: Block[] = []): Block[] {
  const [source, settled] = [markdown.replace(/\r\n?/g, "\n"), before.slice(0, -UNSETTLED)];
  const head = settled.map(({ raw }) => raw).join("");
  if (!source.startsWith(head)) return toBlocks(source);
  const tokens = marked.lexer(source.slice(head.length));
  return [...settled, ...tokens.map((token) => ({ raw: token.raw, html: marked.parser([token]) }))];
}
