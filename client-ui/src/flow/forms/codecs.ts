// How a value is written in a field, and read back. `read` throws on text that means nothing.

import { parseJson, toJson, toText } from "../../ui/json";
import { listAt } from "../template/read";

export interface Codec {
  write: (value: unknown) => string;
  read: (text: string) => unknown;
}

function parses(text: string): boolean {
  try {
    parseJson(text);
    return true;
  } catch {
    return false;
  }
}

export const TEXT: Codec = { write: toText, read: (text) => text || undefined };

export const JSON_TEXT: Codec = {
  write: (value) => (value === undefined ? "" : toJson(value, toJson(value).length > 40 ? 2 : 0)),
  read: (text) => (text.trim() ? parseJson(text) : undefined),
};

/** JSON where it is that, and otherwise text. */
export const LOOSE: Codec = {
  write: (value) =>
    typeof value === "string" && value && !parses(value) ? value : JSON_TEXT.write(value),
  read: (text) => (parses(text) ? parseJson(text) : TEXT.read(text)),
};

/** `a.0.b`, or a JSON array for keys that this cannot express. */
export const PATH: Codec = {
  write(path) {
    const dotted = listAt(path).map(toText).join(".");
    return !dotted.startsWith("[") && toJson(PATH.read(dotted)) === toJson(path ?? [])
      ? dotted
      : toJson(path);
  },
  read: (text) =>
    text.startsWith("[")
      ? parseJson(text)
      : text
          .split(".")
          .filter(Boolean)
          .map((key) => (/^\d{1,9}$/.test(key) ? Number(key) : key)),
};
