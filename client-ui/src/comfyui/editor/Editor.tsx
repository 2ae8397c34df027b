import { useMutation } from "@tanstack/react-query";
import { History, Play } from "lucide-react";
import { useMemo, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Field, Input, TextArea } from "../../ui/Field";
import { parseJson, toJson } from "../../ui/json";
import JsonEditor from "../../ui/JsonEditor";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { useUnsaved } from "../../ui/Unsaved";
import { queries } from "../../ui/Surface";
import { api } from "../api/routes";
import type { Item } from "../api/types";
import { Detail } from "../library/Detail";
import { VersionsDialog } from "../library/VersionsDialog";
import { useNavigation } from "../navigation";
import { ParameterList } from "./ParameterList";
import { TagChips } from "./TagChips";

function parsed(text: string): { workflow?: unknown; error: Error | null } {
  try {
    return { workflow: parseJson(text), error: null };
  } catch (error) {
    return { error: error as Error };
  }
}

export default function Editor({ initial }: { initial: Partial<Item> }) {
  const [t, { open, unsaved }, { id }] = [useText(), useNavigation(), initial];
  const [start] = useState(() => {
    const { name = "", description = "", tags = [], parameters = [], workflow = {} } = initial;
    return { name, description, tags, parameters, text: toJson(workflow, 2) };
  });
  const [draft, setDraft] = useState(start);
  const [showsVersions, setShowsVersions] = useState(false);
  const change = (part: Partial<typeof draft>) => setDraft((before) => ({ ...before, ...part }));
  const { workflow, error } = useMemo(() => parsed(draft.text), [draft.text]);

  const store = async () => {
    if (error) throw error;
    const { name, description, tags, parameters } = draft;
    const saved = await api.save({ id, name, description, tags, parameters, workflow });
    await queries.invalidateQueries({ queryKey: ["library", "item"] });
    return saved.workflow.id;
  };
  const save = useMutation({
    mutationFn: async (starts: boolean) => open({ kind: "run", id: await store(), starts }, true),
  });
  useUnsaved(unsaved, draft !== start || (!id && !!initial.workflow), store);

  const footer = (
    <>
      <Failure error={save.error} />
      <div className="dw-row dw-wrap">
        <Button
          look="primary"
          busy={save.isPending && !save.variables}
          onClick={() => save.mutate(false)}
        >
          {t("Save", "保存")}
        </Button>
        <Button
          icon={Play}
          busy={save.isPending && save.variables}
          onClick={() => save.mutate(true)}
        >
          {t("Save and run", "保存并运行")}
        </Button>
        <Button look="quiet" onClick={() => open(id ? { kind: "run", id } : undefined)}>
          {t("Cancel", "取消")}
        </Button>
      </div>
    </>
  );
  return (
    <Detail
      title={id ? t(`Edit ${start.name}`, `编辑 ${start.name}`) : t("New workflow", "新建工作流")}
      actions={
        id && (
          <IconButton
            icon={History}
            label={t("Earlier versions", "历史版本")}
            onClick={() => setShowsVersions(true)}
          />
        )
      }
      footer={footer}
    >
      <div className="dw-stack cf-sheet">
        <Field label={t("Name", "名称")}>
          {(control) => (
            <Input {...control} value={draft.name} onChange={(name) => change({ name })} />
          )}
        </Field>
        <Field
          label={t("Description", "描述")}
          hint={t("The agent chooses a workflow by it.", "智能体根据描述来选择工作流。")}
        >
          {(control) => (
            <TextArea
              {...control}
              value={draft.description}
              onChange={(description) => change({ description })}
            />
          )}
        </Field>
        <TagChips tags={draft.tags} onChange={(tags) => change({ tags })} />
        <ParameterList
          workflow={workflow}
          parameters={draft.parameters}
          detectsAtFirst={!id && !!initial.workflow}
          onChange={(parameters) => change({ parameters })}
        />
        <h3 className="dw-heading">{t("API prompt", "API 工作流 JSON")}</h3>
        <JsonEditor
          label={t("API prompt", "API 工作流 JSON")}
          initial={start.text}
          onChange={(text) => change({ text })}
        />
        <Failure error={error} />
      </div>
      {showsVersions && <VersionsDialog id={id} onClose={() => setShowsVersions(false)} />}
    </Detail>
  );
}
