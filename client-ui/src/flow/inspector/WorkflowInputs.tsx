import { X } from "lucide-react";
import { IconButton } from "../../ui/Button";
import { Check, Select } from "../../ui/Field";
import { useText } from "../../ui/language";
import { useEditing } from "../editor/context";
import { put } from "../template/edit";
import { type Template, at, listAt, objectAt, textAt } from "../template/read";
import { AddName } from "./AddName";

const [PROPERTIES, REQUIRED] = [
  ["spec", "inputSchema", "properties"],
  ["spec", "inputSchema", "required"],
];
const TYPES = ["string", "integer", "number", "boolean", "array", "object"];

function require(template: Template, name: string, isRequired: boolean): Template {
  const names = [
    ...listAt(template, ...REQUIRED).filter((it) => it !== name),
    ...(isRequired ? [name] : []),
  ];
  return put(template, REQUIRED, names.length ? names : undefined);
}

/** The top level of `inputSchema`. */
export function WorkflowInputs() {
  const [t, { template, edit }] = [useText(), useEditing()];
  return (
    <div className="dw-stack dw-tight">
      {Object.entries(objectAt(template, ...PROPERTIES)).map(([name, schema]) => {
        const type = textAt(schema, "type");
        return (
          <div key={name} className="fl-parameter" role="group" aria-label={name}>
            <span className="dw-mono dw-clip" title={name}>
              {name}
            </span>
            <Select
              aria-label={t("Type", "类型")}
              options={[...new Set([...TYPES, type])].map((it) => [it, it || t("any", "任意")])}
              value={type}
              onChange={(next) => edit((it) => put(it, [...PROPERTIES, name, "type"], next))}
            />
            <Check
              checked={listAt(template, ...REQUIRED).includes(name)}
              onChange={(is) => edit((it) => require(it, name, is))}
            >
              <span className="dw-hint">{t("Required", "必填")}</span>
            </Check>
            <IconButton
              icon={X}
              label={t(`Remove ${name}`, `移除 ${name}`)}
              onClick={() =>
                edit((it) => put(require(it, name, false), [...PROPERTIES, name], undefined))
              }
            />
          </div>
        );
      })}
      <AddName
        label={t("Add an input", "添加输入")}
        onAdd={(name) =>
          edit((it) =>
            at(it, ...PROPERTIES, name)
              ? it
              : require(put(it, [...PROPERTIES, name], { type: "string" }), name, true),
          )
        }
      />
    </div>
  );
}
