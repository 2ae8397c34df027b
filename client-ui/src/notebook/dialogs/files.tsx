// Questions about saving. Each keeps to the tab that it was opened for, whichever the agent activates.
import { useState } from "react";
import { Ask, type Choice } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { hasCode } from "../api/routes";
import type { Tab } from "../api/types";
import { useSession } from "../state/context";

export function SaveAsDialog({ onClose }: { onClose: () => void }) {
  const [t, session] = [useText(), useSession()];
  const [tab] = useState(session.tab);
  const [path, setPath] = useState(
    tab?.path ?? `${tab?.title.replace(/\.ipynb$/, "") ?? ""}.ipynb`,
  );
  const [taken, setTaken] = useState<string>();
  const save = (force: boolean) =>
    session
      .commit("notebook/saveAs", { notebook: tab?.key, path, force })
      .catch((error: unknown) => {
        if (hasCode(error, "FILE_EXISTS", "FILE_CHANGED")) setTaken(path);
        throw error;
      });
  const replace: Choice = { label: t("Replace", "替换"), look: "danger", run: () => save(true) };
  return (
    <Ask
      title={t("Save as", "另存为")}
      onClose={onClose}
      choices={[
        ...(taken === path ? [replace] : []),
        { label: t("Save", "保存"), look: "primary", run: () => save(false) },
      ]}
    >
      <Field
        label={t("Path", "路径")}
        hint={t("A relative path starts at the workspace.", "相对路径从工作区算起。")}
      >
        {(control) => <Input {...control} required value={path} onChange={setPath} />}
      </Field>
    </Ask>
  );
}

export function OverwriteDialog({ onClose }: { onClose: () => void }) {
  const [t, session] = [useText(), useSession()];
  const [notebook] = useState(session.tab?.key);
  return (
    <Ask
      title={t("The file has changed on disk", "磁盘上的文件已被改动")}
      onClose={onClose}
      choices={[
        {
          label: t("Load the file", "载入文件"),
          run: () => session.send("notebook/reload", { notebook }),
        },
        {
          label: t("Overwrite it", "覆盖文件"),
          look: "danger",
          run: () => session.commit("notebook/save", { notebook, force: true }),
        },
      ]}
    >
      <p>
        {t(
          "Loading it discards your unsaved changes. Overwriting it discards the changes on disk.",
          "载入会放弃你未保存的修改；覆盖会放弃磁盘上的修改。",
        )}
      </p>
    </Ask>
  );
}

export function CloseDialog({
  tab: { key, title, path },
  onClose,
}: {
  tab: Tab;
  onClose: () => void;
}) {
  const [t, session] = [useText(), useSession()];
  const close = (discard: boolean) => session.send("notebook/close", { key, discard });
  const save: Choice = {
    label: t("Save and close", "保存并关闭"),
    look: "primary",
    run: () => session.commit("notebook/save", { notebook: key }).then(() => close(false)),
  };
  return (
    <Ask
      title={t(`Close ${title}?`, `关闭 ${title}？`)}
      onClose={onClose}
      choices={[
        { label: t("Discard", "放弃"), look: "danger", run: () => close(true) },
        ...(path ? [save] : []),
      ]}
    >
      <p>{t("It has changes that are not saved.", "其中有尚未保存的修改。")}</p>
    </Ask>
  );
}
