import type { CommandId } from "./commands";

/** In a cell's editor, on a selected cell, or in any other field of the panel. */
export type KeyContext = "edit" | "command" | "field";

export type Press = Pick<KeyboardEvent, "key" | "ctrlKey" | "metaKey" | "altKey" | "shiftKey">;

const ANYWHERE: KeyContext[] = ["edit", "command", "field"];
const CELL: KeyContext[] = ["edit", "command"];

/** `Mod` is Ctrl or ⌘. A space parts two presses. */
export const KEYS: [key: string, contexts: KeyContext[], command: CommandId][] = [
  ["Mod+S", ANYWHERE, "save"],
  ["Mod+F", ANYWHERE, "find"],
  ["Shift+Enter", CELL, "runAndAdvance"],
  ["Mod+Enter", CELL, "run"],
  ["Alt+Enter", CELL, "runAndInsert"],
  ["Mod+K", CELL, "ai"],
  ["Escape", ["edit"], "leave"],
  ["Tab", ["edit"], "complete"],
  ["Shift+Tab", ["edit"], "inspect"],
  ["Mod+Shift+-", ["edit"], "split"],
  ["Mod+Shift+_", ["edit"], "split"],
  ["Enter", ["command"], "edit"],
  ["ArrowUp", ["command"], "previous"],
  ["K", ["command"], "previous"],
  ["ArrowDown", ["command"], "next"],
  ["J", ["command"], "next"],
  ["Shift+ArrowUp", ["command"], "extendUp"],
  ["Shift+ArrowDown", ["command"], "extendDown"],
  ["Mod+Shift+ArrowUp", ["command"], "moveUp"],
  ["Mod+Shift+ArrowDown", ["command"], "moveDown"],
  ["A", ["command"], "insertAbove"],
  ["B", ["command"], "insertBelow"],
  ["D D", ["command"], "delete"],
  ["Z", ["command"], "undelete"],
  ["X", ["command"], "cut"],
  ["C", ["command"], "copy"],
  ["V", ["command"], "paste"],
  ["Y", ["command"], "toCode"],
  ["M", ["command"], "toMarkdown"],
  ["R", ["command"], "toRaw"],
  ["Shift+M", ["command"], "merge"],
  ["I I", ["command"], "interrupt"],
  ["0 0", ["command"], "restart"],
  ["H", ["command"], "keys"],
];

function isMac(): boolean {
  return navigator.userAgent.includes("Mac");
}

export function nameOf({ key, ctrlKey, metaKey, altKey, shiftKey }: Press): string {
  // On a Mac, Ctrl with a letter moves the cursor.
  const control = ctrlKey && /^[a-z]$/.test(key) && isMac() ? "Ctrl" : "Mod";
  const held = [(ctrlKey || metaKey) && control, altKey && "Alt", shiftKey && "Shift"];
  return [...held.filter(Boolean), key.length === 1 ? key.toUpperCase() : key].join("+");
}

/** `previous` is the press just before, if that one did nothing. */
export function commandFor(name: string, context: KeyContext, previous = "") {
  const meant = [name, `${previous} ${name}`];
  return KEYS.find(([key, contexts]) => meant.includes(key) && contexts.includes(context))?.[2];
}

/** A command's first key, as this keyboard has it. */
export function shortcutOf(id: CommandId): string | undefined {
  return KEYS.find(([, , command]) => command === id)?.[0]
    .replace("Mod", isMac() ? "⌘" : "Ctrl")
    .replace("ArrowUp", "↑")
    .replace("ArrowDown", "↓")
    .replace("Escape", "Esc");
}
