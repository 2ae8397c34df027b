import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Select } from "../../ui/Field";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { usePublished } from "../api/live";
import { useApi } from "../api/routes";
import { JSON_TEXT } from "../forms/codecs";
import { CodedInput } from "../forms/CodedInput";
import { SchemaForm } from "../forms/SchemaForm";
import { Problems } from "../inspector/Problems";
import { useOpen } from "../navigation";
import { Fold } from "../Section";
import { type Fields, objectAt } from "../template/read";
import { useEditing } from "./context";
import type { Draft } from "./useDraft";

interface StartDialogProps {
  draft: Draft;
  /** The published revision that is chosen at first. */
  initial?: number;
  inputs: Fields;
  onInputs: (inputs: Fields) => void;
  onClose: () => void;
}

export function StartDialog({
  draft: {
    base: { id },
    template,
  },
  initial = 0,
  inputs,
  onInputs,
  onClose,
}: StartDialogProps) {
  const [t, api, open, published, { diagnostics }] = [
    useText(),
    useApi(),
    useOpen(),
    usePublished(id),
    useEditing(),
  ];
  const [revision, setRevision] = useState(initial);
  const chosen = useQuery({
    queryKey: ["revision", id, revision],
    queryFn: () => api.revision(id, revision),
    enabled: revision > 0,
  });
  const schema = objectAt(chosen.data?.template ?? template, "spec", "inputSchema");
  const start = async () =>
    open({
      runId: (await api.start(revision ? { id, revision, inputs } : { template, inputs })).runId,
    });
  const revisions = published
    .toReversed()
    .map(
      ({ revision }) => [String(revision), t(`Revision ${revision}`, `版本 ${revision}`)] as const,
    );
  const json = t("Inputs as JSON", "以 JSON 填写输入");
  return (
    <Ask
      title={t("Run the workflow", "运行工作流")}
      choices={[{ label: t("Run", "运行"), look: "primary", run: start }]}
      onClose={onClose}
    >
      <Field
        label={t("Version", "版本")}
        hint={
          !revision && t("A test run calls the real tools too.", "测试运行同样会调用真实的工具。")
        }
      >
        {(control) => (
          <Select
            {...control}
            options={[["0", t("The canvas, as a test", "当前画布（测试）")], ...revisions]}
            value={String(revision)}
            onChange={(it) => setRevision(Number(it))}
          />
        )}
      </Field>
      {!revision && <Problems diagnostics={diagnostics} onFollow={onClose} />}
      <Failure error={chosen.error} retry={chosen.refetch} />
      <SchemaForm schema={schema} value={inputs} onChange={onInputs} />
      <Fold title={json}>
        <CodedInput
          aria-label={json}
          isLong
          codec={JSON_TEXT}
          value={inputs}
          onChange={(it) => onInputs(objectAt(it))}
        />
      </Fold>
    </Ask>
  );
}
