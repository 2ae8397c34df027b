import { type ControlProps, Select } from "../../ui/Field";
import { parseJson, toJson, toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { at, listAt } from "../template/read";
import { JSON_TEXT, LOOSE, TEXT } from "./codecs";
import { CodedInput } from "./CodedInput";

interface ValueInputProps extends ControlProps {
  schema: unknown;
  value: unknown;
  onChange: (value: unknown) => void;
}

function typeOf(schema: unknown): unknown {
  const types = [at(schema, "type")].flat().filter((type) => type !== "null");
  return types.length === 1 ? types[0] : undefined;
}

export function isNumeric(schema: unknown): boolean {
  return typeOf(schema) === "integer" || typeOf(schema) === "number";
}

/** The control that suits a schema. An empty one gives `undefined`. */
export function ValueInput({ schema, value, onChange, ...control }: ValueInputProps) {
  const [t, type] = [useText(), typeOf(schema)];
  if (type === "boolean" || at(schema, "enum")) {
    const listed = type === "boolean" ? [true, false] : listAt(schema, "enum");
    const options = new Map(
      [...listed, value]
        .filter((it) => it !== undefined)
        .map((it) => [toJson(it), toText(it) || toJson(it)]),
    );
    return (
      <Select
        {...control}
        options={[["", t("Not set", "未设置")], ...options]}
        value={value === undefined ? "" : toJson(value)}
        onChange={(json) => onChange(json ? parseJson(json) : undefined)}
      />
    );
  }
  const codec =
    type === "string" ? TEXT : type === undefined || isNumeric(schema) ? LOOSE : JSON_TEXT;
  const placeholder = toText(at(schema, "default")) || (codec === JSON_TEXT ? "JSON" : undefined);
  return (
    <CodedInput
      {...control}
      codec={codec}
      isLong={!isNumeric(schema)}
      placeholder={placeholder}
      value={value}
      onChange={onChange}
    />
  );
}
