// Which one of a bundle's renderings is shown.
import { fieldsOf, toJson } from "../../ui/json";

const IMAGES = ["image/svg+xml", "image/png", "image/jpeg", "image/gif", "image/webp"];
const ORDER = [
  "text/html",
  ...IMAGES,
  "text/latex",
  "text/markdown",
  "application/json",
  "text/plain",
];

export function chooseMime(bundle: unknown, without?: string): string | undefined {
  return ORDER.find((mime) => mime !== without && mime in fieldsOf(bundle));
}

/** A file may hold a text as its lines. */
export function textOf(value: unknown): string {
  if (Array.isArray(value)) return value.join("");
  return typeof value === "string" ? value : toJson(value);
}

/** For an `img`, in which an SVG can neither run scripts nor load anything. */
export function imageUrl(bundle: unknown): string | undefined {
  const mime = IMAGES.find((it) => it in fieldsOf(bundle));
  if (!mime) return undefined;
  const text = textOf(fieldsOf(bundle)[mime]);
  if (!text.includes("<")) return `data:${mime};base64,${text.replace(/\s/g, "")}`;
  // Inside HTML an SVG needs no namespace, so many come without one.
  const whole = /<svg[^>]*\sxmlns=/.test(text)
    ? text
    : text.replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"');
  return `data:${mime},${encodeURIComponent(whole)}`;
}
