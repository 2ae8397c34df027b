import { Field } from "../../ui/Field";
import { toText } from "../../ui/json";
import { put } from "../template/edit";
import { type Fields, at, listAt, objectAt, textAt } from "../template/read";
import { ValueInput, isNumeric } from "./ValueInput";

export interface FormProps {
  schema: Fields;
  value: Fields;
  /** The compiler's messages about one field. */
  problemsOf?: (name: string) => string[];
  onChange: (value: Fields) => void;
}

/** A field for each property, the required ones first, and for whatever else the value holds. */
export function SchemaForm({ schema, value, problemsOf, onChange }: FormProps) {
  const [properties, required] = [
    objectAt(schema, "properties"),
    listAt(schema, "required").map(toText),
  ];
  const names = [...new Set([...required, ...Object.keys(properties), ...Object.keys(value)])];
  return (
    <div className="dw-fields">
      {names.map((name) => {
        const property = resolved(schema, at(properties, name));
        return (
          <Field
            key={name}
            label={textAt(property, "title") || name}
            hint={textAt(property, "description")}
            problems={problemsOf?.(name)}
            wide={!isNumeric(property)}
          >
            {(control) => (
              <ValueInput
                {...control}
                aria-required={required.includes(name)}
                schema={property}
                value={at(value, name)}
                onChange={(next) => onChange(put(value, [name], next))}
              />
            )}
          </Field>
        );
      })}
    </div>
  );
}

function resolved(root: Fields, schema: unknown): Fields {
  const reference = textAt(schema, "$ref");
  const target = reference.startsWith("#/") ? objectAt(root, ...reference.split("/").slice(1)) : {};
  return { ...target, ...objectAt(schema) };
}
