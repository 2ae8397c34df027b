import { Braces, X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Select } from "../../ui/Field";
import { parseJson, toJson } from "../../ui/json";
import { useText } from "../../ui/language";
import type { Diagnostic } from "../api/types";
import { useEditing } from "../editor/context";
import { JSON_TEXT, LOOSE, PATH } from "../forms/codecs";
import { CodedInput } from "../forms/CodedInput";
import { ValueInput } from "../forms/ValueInput";
import { outputPathsOf } from "../nodes/shapes";
import { put } from "../template/edit";
import { type Step, at, nameOf, objectAt, textAt } from "../template/read";
import { Problems } from "./Problems";

interface BindingRowProps {
  name: string;
  schema: unknown;
  binding: unknown;
  sources: Step[];
  isOutput?: boolean;
  diagnostics: Diagnostic[];
  onChange: (binding: unknown) => void;
  onRemove: () => void;
}

const fromInput = (input: unknown) => toJson({ input });
const fromNode = (node: unknown) => toJson({ output: { node, path: [] } });
const [UNBOUND, LITERAL, OTHER] = ["", toJson({ literal: null }), "other"];

/** Each choice is the JSON of the binding that it starts as. */
function choiceOf(binding: unknown): string {
  if (binding === undefined) return UNBOUND;
  if (at(binding, "literal") !== undefined) return LITERAL;
  if (at(binding, "input") !== undefined) return fromInput(at(binding, "input"));
  return at(binding, "output") ? fromNode(at(binding, "output", "node")) : OTHER;
}

export function BindingRow({
  name,
  schema,
  binding,
  sources,
  isOutput,
  diagnostics,
  onChange,
  onRemove,
}: BindingRowProps) {
  const [t, { template, catalog }] = [useText(), useEditing()];
  const [wantsJson, setWantsJson] = useState(false);
  const [choice, fields] = [choiceOf(binding), objectAt(binding)];
  const isJson = wantsJson || choice === OTHER;
  const source = sources.find(({ id }) => id === at(binding, "output", "node"));
  const inputs = isOutput
    ? []
    : Object.keys(objectAt(template, "spec", "inputSchema", "properties"));
  const options = new Map([
    [UNBOUND, t("Not set", "未设置")],
    ...(isOutput ? [] : [[LITERAL, t("Fixed value", "固定值")] as const]),
    ...inputs.map((input) => [fromInput(input), t(`Input: ${input}`, `输入：${input}`)] as const),
    ...sources.map(
      (step) => [fromNode(step.id), t(`Node: ${nameOf(step)}`, `节点：${nameOf(step)}`)] as const,
    ),
  ]);
  if (!options.has(choice))
    options.set(choice, textAt(binding, "input") || textAt(binding, "output", "node") || "JSON");
  const set =
    (...path: string[]) =>
    (value: unknown) =>
      onChange(put(fields, path, value));
  const wantsDefault =
    "default" in fields || diagnostics.some(({ code }) => code === "BINDING_MAY_BE_SKIPPED");
  const [hasDefault, showDefault] = useState(wantsDefault);
  if (wantsDefault && !hasDefault) showDefault(true);

  return (
    <div className="fl-binding" role="group" aria-label={name}>
      <div className="dw-row fl-binding-head">
        <span className="dw-mono dw-grow dw-clip" title={textAt(schema, "description")}>
          {name}
        </span>
        <IconButton
          icon={Braces}
          label={t("Edit as JSON", "以 JSON 编辑")}
          aria-pressed={isJson}
          onClick={() => setWantsJson(!wantsJson)}
        />
        <IconButton icon={X} label={t(`Remove ${name}`, `移除 ${name}`)} onClick={onRemove} />
      </div>
      {isJson ? (
        <CodedInput
          aria-label="JSON"
          isLong
          codec={JSON_TEXT}
          placeholder='{"firstOf": […]}'
          value={binding}
          onChange={onChange}
        />
      ) : (
        <div className="fl-binding-fields">
          <Select
            aria-label={t("Source", "来源")}
            options={[...options]}
            value={choice}
            onChange={(json) => onChange(json ? parseJson(json) : undefined)}
          />
          {choice === LITERAL && (
            <ValueInput
              aria-label={t("Value", "值")}
              schema={schema}
              value={fields.literal ?? undefined}
              onChange={(value) =>
                set("literal")(value ?? (at(schema, "type") === "string" ? "" : null))
              }
            />
          )}
          {"output" in fields && (
            <CodedInput
              aria-label={t("Path", "路径")}
              placeholder={t("All of its output", "全部输出")}
              codec={PATH}
              suggestions={source && outputPathsOf(catalog, template, source)}
              value={at(binding, "output", "path")}
              onChange={set("output", "path")}
            />
          )}
          {hasDefault && choice !== LITERAL && choice !== UNBOUND && (
            <label className="dw-row fl-default">
              <span className="dw-hint">{t("Default", "默认值")}</span>
              <CodedInput codec={LOOSE} value={fields.default} onChange={set("default")} />
            </label>
          )}
        </div>
      )}
      <Problems diagnostics={diagnostics} />
    </div>
  );
}
