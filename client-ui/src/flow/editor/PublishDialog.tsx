import { Ask } from "../../ui/Dialog";
import { useText } from "../../ui/language";
import { usePublished } from "../api/live";
import { useApi } from "../api/routes";
import { Problems } from "../inspector/Problems";
import { Requirements } from "../inspector/Requirements";
import { useEditing } from "./context";
import { DiffView } from "./DiffView";
import { type Draft, isConflict } from "./useDraft";

export function PublishDialog({
  draft: { base, template, isDirty, save },
  onClose,
}: {
  draft: Draft;
  onClose: () => void;
}) {
  const [t, api, { diagnostics }] = [useText(), useApi(), useEditing()];
  const revision = usePublished(base.id).at(-1)?.revision;
  const publish = async () => {
    // The editor shows a conflict in a dialog of its own.
    const saved = isDirty
      ? await save.mutateAsync(undefined, { onError: (error) => isConflict(error) && onClose() })
      : base;
    await api.publish(saved);
  };
  return (
    <Ask
      title={t("Publish this workflow?", "发布此工作流？")}
      choices={[{ label: t("Publish", "发布"), look: "primary", run: publish }]}
      onClose={onClose}
    >
      <p>
        {t(
          "A published revision never changes. Agents and other workflows can run it.",
          "已发布的版本不会再改变，可供智能体和其他工作流运行。",
        )}
      </p>
      <Problems diagnostics={diagnostics} onFollow={onClose} />
      {revision && (
        <>
          <h3 className="fl-caption">
            {t(`Since revision ${revision}`, `相对于版本 ${revision}`)}
          </h3>
          <DiffView id={base.id} template={template} revision={revision} />
        </>
      )}
      <h3 className="fl-caption">{t("Requirements", "依赖")}</h3>
      <Requirements />
    </Ask>
  );
}
