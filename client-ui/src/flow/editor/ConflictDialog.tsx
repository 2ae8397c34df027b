import { useRef, useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { useApi } from "../api/routes";
import { withId } from "../template/edit";
import { DiffView } from "./DiffView";
import type { Draft } from "./useDraft";

interface ConflictDialogProps {
  draft: Draft;
  onRenamed: (id: string) => void;
  onClose: () => void;
}

/** Either way, one side keeps the id and the other becomes a copy. */
export function ConflictDialog({
  draft: { base, stored, template, save },
  onRenamed,
  onClose,
}: ConflictDialogProps) {
  const [t, api] = [useText(), useApi()];
  const [copy, setCopy] = useState(`${base.id}-copy`);
  const copied = useRef<string>();
  const overwrite = async () => {
    const theirs = await api.draft(base.id);
    if (copied.current !== theirs.contentHash) await api.create(withId(theirs.template, copy));
    copied.current = theirs.contentHash;
    await save.mutateAsync(theirs);
  };
  return (
    <Ask
      title={t("The draft was changed elsewhere", "草稿已在别处被修改")}
      onClose={onClose}
      choices={[
        { label: t("Theirs as copy", "对方存为副本"), run: overwrite },
        {
          label: t("Mine as copy", "我的存为副本"),
          look: "primary",
          run: async () => onRenamed((await api.create(withId(template, copy))).id),
        },
      ]}
    >
      <p>
        {t(
          "Both versions are kept: one under this id, the other as a copy. Yours differs from theirs in this:",
          "两个版本都会保留：一个沿用当前 ID，另一个存为副本。你的版本与对方的差异如下：",
        )}
      </p>
      <DiffView key={stored.revision} id={base.id} template={template} />
      <Field label={t("Id of the copy", "副本的 ID")}>
        {(control) => <Input {...control} required value={copy} onChange={setCopy} />}
      </Field>
    </Ask>
  );
}
