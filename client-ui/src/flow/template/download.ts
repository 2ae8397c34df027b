import { toJson } from "../../ui/json";
import { type Template, textAt } from "./read";

export function download(template: Template) {
  const href = URL.createObjectURL(
    new Blob([`${toJson(template, 2)}\n`], { type: "application/json" }),
  );
  Object.assign(document.createElement("a"), {
    href,
    download: `${textAt(template, "metadata", "id")}.json`,
  }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}
