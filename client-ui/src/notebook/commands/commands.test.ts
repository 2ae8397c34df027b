import { expect, test } from "vitest";

import { COMMANDS } from "./commands";
import { handlersFor } from "./handlers";
import { KEYS, commandFor, nameOf } from "./keys";
import { quote } from "./quote";

test("every command has a handler", () => {
  expect(Object.keys(handlersFor({} as never)).sort()).toEqual(Object.keys(COMMANDS).sort());
});

test("within a context no key repeats, or begins a sequence", () => {
  const firsts = KEYS.flatMap(([key, contexts]) =>
    contexts.map((it) => [it, key.split(" ")[0]].join()),
  );
  expect(firsts).toEqual([...new Set(firsts)]);
});

test("a press is named by its modifiers, whatever the case of its letter", () => {
  const plain = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };
  expect(nameOf({ ...plain, key: "s", metaKey: true })).toBe("Mod+S");
  expect(nameOf({ ...plain, key: "M" })).toBe("M");
  expect(nameOf({ ...plain, key: "M", shiftKey: true })).toBe("Shift+M");
});

test("letters act only on a selected cell, and a sequence needs both presses", () => {
  expect([commandFor("A", "command"), commandFor("A", "edit")]).toEqual(["insertAbove", undefined]);
  expect(["D", "I", undefined].map((before) => commandFor("D", "command", before))).toEqual([
    "delete",
    undefined,
    undefined,
  ]);
  expect(commandFor("Mod+S", "field")).toBe("save");
});

test("a quote names its lines, and has a fence that its code cannot close", () => {
  const cell = { id: "c1", cellType: "code", source: "a\nb = '```'\nc\n" } as const;
  expect(
    quote({
      place: "a.ipynb",
      cell,
      number: 2,
      language: "python",
      range: { from: 2, to: 12 },
      instruction: "Why?",
    }),
  ).toBe("a.ipynb, cell 2 (id c1), lines 2-2:\n````python\nb = '```'\n````\nWhy?");
});
