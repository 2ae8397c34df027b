import { createContext, useContext } from "react";
import type { Diagnostic, Listing, Validation } from "../api/types";
import type { Edit } from "../template/edit";
import type { Path, Template } from "../template/read";

export interface Editing extends Validation {
  template: Template;
  catalog: Listing;
  /** False while the diagnostics and requirements are those of an earlier template. */
  isChecked: boolean;
  edit: Edit;
  select: (key?: string) => void;
}

export const EditingContext = createContext<Editing | undefined>(undefined);

export function useEditing(): Editing {
  const editing = useContext(EditingContext);
  if (!editing) throw new Error("This belongs inside the editor.");
  return editing;
}

/** Those at this place in the template, or inside it. */
export function within(diagnostics: Diagnostic[], path: Path): Diagnostic[] {
  const pointer = path
    .map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`)
    .join("");
  return diagnostics.filter((it) => `${it.path}/`.startsWith(`${pointer}/`));
}

export function messagesAt(diagnostics: Diagnostic[], path: Path): string[] {
  return within(diagnostics, path).map(({ message }) => message);
}

export function toneOf(diagnostics: Diagnostic[]) {
  if (!diagnostics.length) return undefined;
  return diagnostics.some(({ severity }) => severity === "error") ? "danger" : "warning";
}
