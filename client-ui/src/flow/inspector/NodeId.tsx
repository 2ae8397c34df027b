import { useState } from "react";
import { Field, Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { useEditing } from "../editor/context";
import { renameNode } from "../template/edit";
import { type Step, stepsOf } from "../template/read";

/** It renames only when left, as an id on the way may be another node's, whose references it would take. */
export function NodeId({ step }: { step: Step }) {
  const [t, { template, edit, select }] = [useText(), useEditing()];
  const [typed, setTyped] = useState<string>();
  const isTaken = stepsOf(template).some(({ id, index }) => id === typed && index !== step.index);
  const rename = () => {
    if (isTaken) return;
    setTyped(undefined);
    if (!typed || typed === step.id) return;
    edit((it) => renameNode(it, step, typed));
    select(typed);
  };
  return (
    <Field
      label={t("Id", "ID")}
      problems={isTaken ? [t("Another node has this id.", "已有节点使用此 ID。")] : []}
    >
      {(control) => (
        <Input
          {...control}
          value={typed ?? step.id}
          onChange={setTyped}
          onBlur={rename}
          onKeyDown={({ key }) => key === "Enter" && rename()}
        />
      )}
    </Field>
  );
}
