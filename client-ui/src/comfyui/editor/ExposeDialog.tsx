import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Input, Select } from "../../ui/Field";
import { useLanguage, useText } from "../../ui/language";
import { Loaded } from "../../ui/States";
import { api } from "../api/routes";
import type { Parameter } from "../api/types";

interface ExposeDialogProps {
  workflow: unknown;
  parameters: Parameter[];
  onChange: (parameters: Parameter[]) => void;
  onClose: () => void;
}

/** Makes any input without a link a parameter. */
export function ExposeDialog({ workflow, parameters, onChange, onClose }: ExposeDialogProps) {
  const [t, language] = [useText(), useLanguage()];
  const expose = (inputs: object[]) =>
    api.recognise(language, { workflow, parameters, expose: inputs });
  const query = useQuery({ queryKey: ["inputs"], queryFn: () => expose([]), gcTime: 0 });
  const [wanted, setWanted] = useState({ nodeId: "", inputKey: "", label: "" });
  const inputs = query.data?.inputs ?? [];
  const nodes = new Map(inputs.map(({ nodeId, title }) => [nodeId, `#${nodeId} ${title}`]));
  const nodeId = wanted.nodeId || (inputs[0]?.nodeId ?? "");
  const keys = inputs.filter((input) => input.nodeId === nodeId).map(({ inputKey }) => inputKey);
  const inputKey = wanted.inputKey || (keys[0] ?? "");
  const add = async () =>
    onChange((await expose([{ nodeId, inputKey, label: wanted.label }])).parameters);
  return (
    <Ask
      title={t("Add a parameter", "添加参数")}
      choices={inputs.length ? [{ label: t("Add", "添加"), look: "primary", run: add }] : []}
      onClose={onClose}
    >
      <Loaded query={query}>
        {() =>
          inputs.length ? (
            <>
              <Field label={t("Node", "节点")}>
                {(control) => (
                  <Select
                    {...control}
                    options={[...nodes]}
                    value={nodeId}
                    onChange={(nodeId) => setWanted({ ...wanted, nodeId, inputKey: "" })}
                  />
                )}
              </Field>
              <Field label={t("Input", "输入")}>
                {(control) => (
                  <Select
                    {...control}
                    options={keys.map((key) => [key, key])}
                    value={inputKey}
                    onChange={(inputKey) => setWanted({ ...wanted, inputKey })}
                  />
                )}
              </Field>
              <Field label={t("Label (optional)", "名称（可选）")}>
                {(control) => (
                  <Input
                    {...control}
                    value={wanted.label}
                    onChange={(label) => setWanted({ ...wanted, label })}
                  />
                )}
              </Field>
            </>
          ) : (
            <p>
              {t(
                "Every input is a parameter already, or has a link.",
                "所有输入都已是参数，或已有连线。",
              )}
            </p>
          )
        }
      </Loaded>
    </Ask>
  );
}
