// How the nodes of one `type@version` look and are edited. A node without an entry gets the plain form.

import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { Text } from "../../ui/language";
import { createStore, useStore } from "../../ui/store";
import type { FormProps } from "../forms/SchemaForm";
import type { Fields, Step } from "../template/read";

export interface NodeExtension {
  icon?: LucideIcon;
  /** Its name, and a line about it. */
  texts?: (t: Text) => [string, string];
  /** Renders the line below its title on the canvas. */
  Summary?: ComponentType<{ step: Step }>;
  /** Edits `with`. */
  Form?: ComponentType<FormProps>;
  /** From `with` to what the form edits, and back. `save` runs only on a change. */
  load?: (config: Fields) => Fields;
  save?: (edited: Fields) => Fields;
}

const registered = createStore<{ uses: string; extension: NodeExtension }[]>([]);

/** It overrides the same parts of earlier ones, until the returned function removes it. */
export function registerNode(uses: string, extension: NodeExtension): () => void {
  const entry = { uses, extension };
  registered.set([...registered.get(), entry]);
  return () => registered.set(registered.get().filter((it) => it !== entry));
}

/** The studio loads late, and must not override what was registered before. */
export function registerDefault(uses: string, extension: NodeExtension) {
  registered.set([{ uses, extension }, ...registered.get()]);
}

export function useExtensions(): (uses: string) => NodeExtension {
  const all = useStore(registered);
  return (uses) =>
    all
      .filter((it) => it.uses === uses)
      .reduce((merged, it) => ({ ...merged, ...it.extension }), {});
}
