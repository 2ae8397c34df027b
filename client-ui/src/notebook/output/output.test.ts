import { expect, test } from "vitest";
import { excerptOf, pagesOf } from "./excerpt";
import { latexAsMarkdown, toHtml } from "./markup";
import { chooseMime, imageUrl } from "./mime";

test("the richest rendering is chosen", () => {
  const order = [
    "text/html",
    "image/png",
    "text/latex",
    "text/markdown",
    "application/json",
    "text/plain",
  ];
  const bundleFrom = (at: number) =>
    Object.fromEntries(
      order
        .slice(at)
        .reverse()
        .map((mime) => [mime, ""]),
    );
  expect(order.map((_, at) => chooseMime(bundleFrom(at)))).toEqual(order);
  expect(chooseMime(bundleFrom(0), "text/html")).toBe("image/png");
  expect(chooseMime({ "application/javascript": "" })).toBeUndefined();
});

test("a picture may come as lines, and an SVG without its namespace", () => {
  expect(imageUrl({ "image/png": ["AA\n", "BB\n"] })).toBe("data:image/png;base64,AABB");
  expect(imageUrl({ "image/svg+xml": "<svg/>" })).toMatch(/^data:image\/svg\+xml,%3Csvg%20xmlns/);
});

test("long text keeps its first 300 and last 100 lines", () => {
  const lines = (from: number, to: number) =>
    Array.from({ length: to - from }, (_, at) => `${from + at}\n`).join("");
  expect(excerptOf(lines(0, 400)).omitted).toBe(0);
  expect(excerptOf(lines(0, 1000))).toEqual({
    head: lines(0, 300),
    omitted: 600,
    tail: lines(900, 1000),
  });
  expect(pagesOf(lines(0, 1000)).join("")).toBe(lines(0, 1000));
});

test("one endless line is cut too", () => {
  expect(excerptOf("x".repeat(5_000_000)).omitted).toBeGreaterThan(0);
});

test.each([
  ["$a_1 < b_1$", '<span data-math="inline">a_1 &lt; b_1</span>'],
  ["$$\na\n- b\n$$", '<span data-math="display">\na\n- b\n</span>'],
  ["$5 and $6", "<p>$5 and $6</p>"],
  ["`$a$`", "<code>$a$</code>"],
  [latexAsMarkdown("$\\displaystyle x$"), '<span data-math="display"> x</span>'],
  [latexAsMarkdown("x^2"), '<span data-math="display">x^2</span>'],
])("formulas in %j", (markdown, html) => {
  expect(toHtml(markdown)).toContain(html);
});
