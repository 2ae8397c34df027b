import { Button } from "../../ui/Button";
import { Field } from "../../ui/Field";
import { useText } from "../../ui/language";
import { Notice } from "../../ui/States";
import { messagesAt, useEditing } from "../editor/context";
import { ValueInput } from "../forms/ValueInput";
import { kindOf } from "../nodes/shapes";
import { Fold, Section } from "../Section";
import { put } from "../template/edit";
import { at, objectAt, stepsOf } from "../template/read";
import { Bindings } from "./Bindings";
import { PartForm } from "./PartForm";
import { Problems } from "./Problems";
import { Requirements } from "./Requirements";
import { WorkflowInputs } from "./WorkflowInputs";

export function WorkflowInspector() {
  const [t, { template, catalog, diagnostics, isChecked, edit }] = [useText(), useEditing()];
  const ends = stepsOf(template).filter(({ uses }) => kindOf(catalog, uses)?.role === "end");
  const unbound = [...new Set(ends.flatMap(({ inputs }) => Object.keys(inputs)))].filter(
    (name) => !at(template, "spec", "outputs", name),
  );
  const bindingOf = (name: string) => {
    const options = ends
      .filter(({ inputs }) => at(inputs, name))
      .map(({ id }) => ({ output: { node: id, path: [name] } }));
    return options.length > 1 ? { firstOf: options } : options[0];
  };
  const field = (label: string, type: string, ...path: string[]) => (
    <Field label={label} problems={messagesAt(diagnostics, path)}>
      {(control) => (
        <ValueInput
          {...control}
          schema={{ type }}
          value={at(template, ...path)}
          onChange={(value) => edit((it) => put(it, path, value))}
        />
      )}
    </Field>
  );
  const limit = (title: string) => ({ type: "integer", title });

  return (
    <>
      <Section title={t("Workflow", "工作流")}>
        {!diagnostics.length && (
          <Notice tone={isChecked ? "good" : "info"}>
            {isChecked ? t("No problems found.", "未发现问题。") : t("Checking…", "正在检查…")}
          </Notice>
        )}
        <Problems diagnostics={diagnostics} onFollow={() => undefined} />
        {field(t("Name", "名称"), "string", "metadata", "name")}
        {field(t("Description", "描述"), "string", "metadata", "description")}
      </Section>
      <Section title={t("Inputs", "输入")}>
        <WorkflowInputs />
      </Section>
      <Section title={t("Outputs", "输出")}>
        <Bindings
          path={["spec", "outputs"]}
          schema={objectAt(template, "spec", "outputSchema")}
          sources={ends}
          isOutput
        />
        {unbound.length > 0 && (
          <Button
            onClick={() =>
              edit((before) =>
                unbound.reduce(
                  (it, name) => put(it, ["spec", "outputs", name], bindingOf(name)),
                  before,
                ),
              )
            }
          >
            {t("Return all that reaches the end", "返回结束节点的全部输入")}
          </Button>
        )}
      </Section>
      <Section title={t("Requirements", "依赖")}>
        <Requirements />
      </Section>
      <Fold title={t("Schemas", "结构定义")}>
        {field(t("Input schema", "输入结构"), "object", "spec", "inputSchema")}
        {field(t("Output schema", "输出结构"), "object", "spec", "outputSchema")}
      </Fold>
      <Fold title={t("Limits", "限额")}>
        <PartForm
          path={["spec", "policies"]}
          properties={{
            maxConcurrentNodes: limit(t("Nodes at once", "并发节点数")),
            maxNodeRuns: limit(t("Node runs", "节点运行次数")),
            maxDurationMs: limit(t("Duration (ms)", "时长（毫秒）")),
            maxOutputBytes: limit(t("Output (bytes)", "输出（字节）")),
            subworkflowMaxDepth: limit(t("Nesting depth", "嵌套深度")),
          }}
        />
      </Fold>
    </>
  );
}
