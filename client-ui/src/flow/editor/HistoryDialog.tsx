import { useState } from "react";
import { Ask, Dialog } from "../../ui/Dialog";
import { Field, Select } from "../../ui/Field";
import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { usePublished } from "../api/live";
import { useApi } from "../api/routes";
import { download } from "../template/download";
import { DiffView } from "./DiffView";
import type { Draft } from "./useDraft";

export function HistoryDialog({
  draft: { base, template, edit },
  onClose,
}: {
  draft: Draft;
  onClose: () => void;
}) {
  const [t, api, date, published] = [useText(), useApi(), useDateFormat(), usePublished(base.id)];
  const [chosen, choose] = useState<number>();
  const [title, revision] = [
    t("Revision history", "版本历史"),
    chosen ?? published.at(-1)?.revision,
  ];
  if (!revision) {
    return (
      <Dialog title={title} onClose={onClose}>
        <p>{t("Nothing has been published yet.", "尚未发布任何版本。")}</p>
      </Dialog>
    );
  }
  const read = async () => (await api.revision(base.id, revision)).template;
  return (
    <Ask
      title={title}
      onClose={onClose}
      choices={[
        { label: t("Export", "导出"), run: () => read().then(download) },
        {
          label: t("Restore", "恢复"),
          look: "primary",
          run: () => read().then((old) => edit(() => old)),
        },
      ]}
    >
      <Field
        label={t("Revision", "版本")}
        hint={t(
          "Restoring puts it on the canvas. Undo takes that back.",
          "恢复会把它放到画布上，可以撤销。",
        )}
      >
        {(control) => (
          <Select
            {...control}
            options={published
              .toReversed()
              .map((it) => [String(it.revision), `${it.revision} · ${date(it.createdAt)}`])}
            value={String(revision)}
            onChange={(it) => choose(Number(it))}
          />
        )}
      </Field>
      <h3 className="fl-caption">{t("Changes since then", "此后的修改")}</h3>
      <DiffView id={base.id} template={template} revision={revision} />
    </Ask>
  );
}
