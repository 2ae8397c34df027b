import { expect, test } from "vitest";
import { changeBetween, diffLines } from "./diff";

test("a last line stays the same when another follows it", () => {
  expect(diffLines("a\nb", "x\nb\nc")).toEqual([
    { kind: "removed", text: "a" },
    { kind: "added", text: "x" },
    { kind: "same", text: "b" },
    { kind: "added", text: "c" },
  ]);
});

test("an empty cell has no line to remove", () => {
  expect(diffLines("", "a")).toEqual([{ kind: "added", text: "a" }]);
});

test.each([
  ["x = 1", "x = 21", { from: 4, to: 4, insert: "2" }],
  ["aaa", "aa", { from: 2, to: 3, insert: "" }],
  ["", "a", { from: 0, to: 0, insert: "a" }],
])("the change from %j to %j is the smallest", (before, after, change) => {
  expect(changeBetween(before, after)).toEqual(change);
});
