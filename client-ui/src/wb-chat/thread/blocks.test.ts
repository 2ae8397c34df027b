import { expect, test } from "vitest";
import { type Block, toBlocks } from "./blocks";

const html = (blocks: Block[]) => blocks.map((block) => block.html).join("");

test("a text that grows letter by letter ends as if it had come whole", () => {
  const text = [
    "Title\r\n===",
    "1. one\n\n2. two\n\n   more\n\n3. three",
    "```rust\nlet a;\n\n\tlet b;\n```",
    "| a | b |\n|---|---|\n| 1<br>2 | 3 |",
    "> quoted\nlazily",
    "The **end**.",
  ].join("\n\n");
  let blocks: Block[] = [];
  for (let end = 1; end <= text.length; end++) blocks = toBlocks(text.slice(0, end), blocks);
  expect(html(blocks)).toBe(html(toBlocks(text)));
  expect(toBlocks(`${text} More.`, blocks)[0]).toBe(blocks[0]);
  expect(html(toBlocks("Replaced", blocks))).toBe("<p>Replaced</p>\n");
});

test("tags are shown as text", () => {
  expect(html(toBlocks("<div>\n\nVec<T><br>"))).toBe(
    "<p>&lt;div&gt;</p>\n<p>Vec&lt;T&gt;<br></p>\n",
  );
});
