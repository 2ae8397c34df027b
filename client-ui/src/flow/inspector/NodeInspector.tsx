import { Box, Braces, Copy, Trash2, X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Field, Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { Menu } from "../../ui/Menu";
import { messagesAt, useEditing, within } from "../editor/context";
import { JsonDialog } from "../forms/JsonDialog";
import { SchemaForm } from "../forms/SchemaForm";
import { useExtensions } from "../nodes/registry";
import { inputSchemaOf, kindOf } from "../nodes/shapes";
import { Fold, Section } from "../Section";
import { addNode, freeNodeId, put, removeNode, renameNode } from "../template/edit";
import { type Fields, type Step, ancestorsOf, objectAt, textAt } from "../template/read";
import { Bindings } from "./Bindings";
import { Connections } from "./Connections";
import { NodeId } from "./NodeId";
import { PartForm } from "./PartForm";
import { Problems } from "./Problems";
import { WorkflowInputs } from "./WorkflowInputs";

export function NodeInspector({ step }: { step: Step }) {
  const [t, { template, catalog, diagnostics, edit, select }] = [useText(), useEditing()];
  const { icon: Icon = Box, texts, Form = SchemaForm, load, save } = useExtensions()(step.uses);
  const [isJson, setJson] = useState(false);
  const [kind, path] = [kindOf(catalog, step.uses), ["spec", "nodes", step.index]];
  const [schema, config] = [objectAt(kind?.configSchema), load?.(step.config) ?? step.config];
  const fields = Object.keys({ ...objectAt(schema, "properties"), ...config });
  const set = (key: string, value: unknown) => edit((it) => put(it, [...path, key], value));

  const besideFields = [
    ...fields.map((name) => [...path, "with", name]),
    [...path, "inputs"],
  ].flatMap((it) => within(diagnostics, it));
  const problems = diagnostics.filter((it) => it.nodeId === step.id && !besideFields.includes(it));
  const duplicate = () => {
    const id = freeNodeId(template, step.id);
    edit((it) => addNode(it, { ...step.raw, id }));
    select(id);
  };
  const replace = (node: Fields) => {
    const id = textAt(node, "id");
    edit((it) => put(id && freeNodeId(it, id) === id ? renameNode(it, step, id) : it, path, node));
    select(id);
  };

  return (
    <>
      <div className="fl-side-head">
        <span className="fl-icon">
          <Icon />
        </span>
        <h3 className="dw-heading dw-grow dw-clip" title={step.uses}>
          {texts?.(t)[0] ?? step.uses}
        </h3>
        <Menu
          label={t("Node actions", "节点操作")}
          items={[
            { label: t("Edit as JSON", "以 JSON 编辑"), icon: Braces, run: () => setJson(true) },
            { label: t("Duplicate", "复制"), icon: Copy, run: duplicate },
            {
              label: t("Delete", "删除"),
              icon: Trash2,
              run: () => edit((it) => removeNode(it, step)),
            },
          ]}
        />
        <IconButton
          icon={X}
          label={t("Back to the workflow", "返回工作流")}
          onClick={() => select()}
        />
      </div>
      <div className="fl-section">
        <Problems diagnostics={problems} />
        <div className="dw-fields">
          <Field label={t("Title", "标题")}>
            {(control) => (
              <Input
                {...control}
                value={step.title}
                onChange={(title) => set("title", title || undefined)}
              />
            )}
          </Field>
          <NodeId step={step} />
        </div>
        {(fields.length > 0 || Form !== SchemaForm) && (
          <Form
            schema={schema}
            value={config}
            problemsOf={(name) => messagesAt(diagnostics, [...path, "with", name])}
            onChange={(next) => set("with", save?.(next) ?? next)}
          />
        )}
      </div>
      <Section title={t("Inputs", "输入")}>
        {kind?.role === "start" && !Object.keys(step.inputs).length ? (
          <WorkflowInputs />
        ) : (
          <Bindings
            key={step.key}
            path={[...path, "inputs"]}
            schema={inputSchemaOf(catalog, step)}
            sources={ancestorsOf(template, step.id)}
          />
        )}
      </Section>
      <Section title={t("Connections", "连线")}>
        <Connections step={step} />
      </Section>
      <Fold title={t("Timeout and errors", "超时与错误")}>
        <PartForm
          path={[...path, "policy"]}
          properties={{
            timeoutMs: { type: "integer", title: t("Timeout (ms)", "超时（毫秒）") },
            retry: {
              type: "object",
              title: t("Retry", "重试"),
              default: { maxAttempts: 3, backoffMs: 1000 },
            },
            onError: { enum: ["fail", "port"], title: t("On an error", "出错时") },
            idempotent: { type: "boolean", title: t("Safe to call twice", "可安全重复调用") },
          }}
        />
      </Fold>
      <Fold title={t("Expected output", "预期输出")}>
        <PartForm
          path={[...path, "expects"]}
          properties={{
            schema: { type: "object", title: t("Schema", "结构定义") },
            maxBytes: { type: "integer", title: t("Size (bytes)", "大小（字节）") },
          }}
        />
      </Fold>
      {isJson && (
        <JsonDialog
          title={t("Node as JSON", "节点 JSON")}
          value={step.raw}
          onApply={replace}
          onClose={() => setJson(false)}
        />
      )}
    </>
  );
}
