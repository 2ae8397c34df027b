import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { Notice } from "../../ui/States";
import { useEntries } from "../api/live";
import { useApi } from "../api/routes";
import { DiffView } from "../editor/DiffView";
import { useOpen } from "../navigation";
import { withId } from "../template/edit";
import { type Template, textAt } from "../template/read";

export function ImportDialog({ template, onClose }: { template: Template; onClose: () => void }) {
  const [t, api, open] = [useText(), useApi(), useOpen()];
  const [id, setId] = useState(textAt(template, "metadata", "id"));
  const [named, existing] = [
    withId(template, id),
    useEntries().data?.find((it) => it.id === id)?.draft,
  ];
  const run = async () =>
    open({ templateId: (await (existing ? api.update(existing, named) : api.create(named))).id });
  return (
    <Ask
      title={t("Import a workflow", "导入工作流")}
      choices={[
        existing
          ? { label: t("Replace the draft", "替换草稿"), look: "danger", run }
          : { label: t("Import", "导入"), look: "primary", run },
      ]}
      onClose={onClose}
    >
      <Field label={t("Id", "ID")}>
        {(control) => <Input {...control} required value={id} onChange={setId} />}
      </Field>
      {existing && (
        <>
          <Notice tone="warning">
            {t(
              "A draft has this id. Choose another id to keep both.",
              "已有草稿使用此 ID。换一个 ID 可同时保留两者。",
            )}
          </Notice>
          <DiffView key={existing.revision} id={id} template={named} />
        </>
      )}
    </Ask>
  );
}
