import { messagesAt, useEditing } from "../editor/context";
import { SchemaForm } from "../forms/SchemaForm";
import { put } from "../template/edit";
import { type Fields, type Path, objectAt } from "../template/read";

/** Edits an optional part of the template, which goes when it is empty. */
export function PartForm({ path, properties }: { path: Path; properties: Fields }) {
  const { template, diagnostics, edit } = useEditing();
  return (
    <SchemaForm
      schema={{ properties }}
      value={objectAt(template, ...path)}
      problemsOf={(name) => messagesAt(diagnostics, [...path, name])}
      onChange={(value) =>
        edit((it) => put(it, path, Object.keys(value).length ? value : undefined))
      }
    />
  );
}
