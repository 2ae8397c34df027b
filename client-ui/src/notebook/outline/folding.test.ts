import { expect, test } from "vitest";
import { cell } from "../state/examples";
import { entriesOf } from "./entries";
import { rowsOf, unfoldedFor } from "./folding";

const prose = (id: string, source: string) => cell(id, { cellType: "markdown", source });
const CELLS = [
  prose("one", "# One"),
  cell("a", { source: "# a comment" }),
  prose("inner", "## Inner"),
  cell("b"),
  prose("two", "# Two"),
  cell("c"),
];

function shown(...folded: string[]) {
  return rowsOf(CELLS, new Set(folded))
    .map(({ cell, hidden }) => cell.id + "+".repeat(hidden))
    .join(" ");
}

test("a heading folds all up to the next of its level or higher", () => {
  expect(shown("one")).toBe("one+++ two c");
  expect(shown("inner", "two")).toBe("one a inner+ two+");
});

test("a cell that is no heading any more folds nothing", () => {
  expect(shown("a")).toBe("one a inner b two c");
});

test("revealing a cell opens only the folds around it", () => {
  expect(unfoldedFor(CELLS, new Set(["one", "inner", "two"]), "b")).toEqual(new Set(["two"]));
});

test("the outline skips fenced code and docstrings", () => {
  const texts = (it: Parameters<typeof entriesOf>[0]) => entriesOf(it).map(({ text }) => text);
  expect(texts(prose("a", "# A #\n```\n# no\n```\n#no\n## `B`"))).toEqual(["A", "B"]);
  expect(
    texts(cell("a", { source: 'class C:\n  """\n  def no\n  """\n  async def m(): ...' })),
  ).toEqual(["C", "m"]);
});
