import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { useApi } from "../api/routes";
import { useOpen } from "../navigation";
import { blank } from "../template/edit";

export function NewDialog({ onClose }: { onClose: () => void }) {
  const [t, api, open] = [useText(), useApi(), useOpen()];
  const [name, setName] = useState("");
  const [typed, setTyped] = useState<string>();
  const id =
    typed ??
    name
      .toLowerCase()
      .match(/[a-z0-9]+/g)
      ?.join("-") ??
    "";
  const create = async () => open({ templateId: (await api.create(blank(id, name))).id });
  return (
    <Ask
      title={t("New workflow", "新建工作流")}
      choices={[{ label: t("Create", "创建"), look: "primary", run: create }]}
      onClose={onClose}
    >
      <Field label={t("Name", "名称")}>
        {(control) => <Input {...control} required value={name} onChange={setName} />}
      </Field>
      <Field
        label={t("Id", "ID")}
        hint={t(
          "Agents run it by this id, which cannot change.",
          "智能体通过此 ID 运行它，之后不能更改。",
        )}
      >
        {(control) => <Input {...control} required value={id} onChange={setTyped} />}
      </Field>
    </Ask>
  );
}
