// JSON whose integers keep all their bits: those that a number cannot hold become bigints.

import { isInteger, parse, stringify } from "lossless-json";

function parseNumber(text: string): number | bigint {
  const number = Number(text);
  return isInteger(text) && !Number.isSafeInteger(number) ? BigInt(text) : number;
}

export function parseJson(text: string): unknown {
  // The browser's own parser is many times faster, and exact below 16 digits.
  if (!/\d{16}/.test(text)) return JSON.parse(text);
  return parse(text, null, { parseNumber, onDuplicateKey: ({ newValue }) => newValue });
}

export function toJson(value: unknown, indent?: number): string {
  return stringify(value, null, indent) ?? "null";
}

/** A scalar as a field shows it. */
export function toText(value: unknown): string {
  return typeof value === "string" ? value : value == null ? "" : toJson(value);
}

/** The fields of something that may not be an object. */
export function fieldsOf(value: unknown): Record<string, unknown> {
  return typeof value === "object" && value ? (value as Record<string, unknown>) : {};
}
