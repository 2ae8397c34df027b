import { useState } from "react";
import { toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { useEditing, within } from "../editor/context";
import { put } from "../template/edit";
import { type Fields, type Path, type Step, at, listAt, objectAt } from "../template/read";
import { AddName } from "./AddName";
import { BindingRow } from "./BindingRow";

interface BindingsProps {
  path: Path;
  schema: Fields;
  /** The nodes whose outputs may be bound. */
  sources: Step[];
  isOutput?: boolean;
}

export function Bindings({ path, schema, sources, isOutput }: BindingsProps) {
  const [t, { template, diagnostics, edit }] = [useText(), useEditing()];
  // Rows that were asked for stay in their places, bound or not.
  const [bindings, properties] = [objectAt(template, ...path), objectAt(schema, "properties")];
  const [kept, keep] = useState(Object.keys(bindings));
  const missing = within(diagnostics, path).filter(
    ({ code }) => code === "REQUIRED_BINDING_MISSING",
  );
  const missed = missing.map((it) =>
    (it.path.split("/").at(-1) ?? "").replaceAll("~1", "/").replaceAll("~0", "~"),
  );
  const names = [
    ...new Set([
      ...listAt(schema, "required").map(toText),
      ...kept,
      ...Object.keys(bindings),
      ...missed,
    ]),
  ];
  const bind = (name: string, binding: unknown) => edit((it) => put(it, [...path, name], binding));
  return (
    <>
      {names.map((name) => (
        <BindingRow
          key={name}
          name={name}
          schema={at(properties, name)}
          binding={at(bindings, name)}
          sources={sources}
          isOutput={isOutput}
          diagnostics={within(diagnostics, [...path, name])}
          onChange={(binding) => {
            keep(names);
            bind(name, binding);
          }}
          onRemove={() => {
            keep(names.filter((it) => it !== name));
            bind(name, undefined);
          }}
        />
      ))}
      <AddName
        label={isOutput ? t("Add an output", "添加输出") : t("Add an input", "添加输入")}
        suggestions={Object.keys(properties).filter((name) => !names.includes(name))}
        onAdd={(name) => keep([...names, name])}
      />
    </>
  );
}
