import { useState } from "react";
import { Ask } from "../../ui/Dialog";
import { Field, Input, Select } from "../../ui/Field";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { api } from "../api/routes";
import type { PackListing } from "../api/types";

interface Closing {
  onClose: () => void;
}

interface FileProps extends Closing {
  id: string;
  path: string;
  onMoved: (to?: string) => void;
}

export function NewFileDialog({
  pack,
  suggested,
  onMade,
  onClose,
}: Closing & { pack: PackListing; suggested: string[]; onMade: (path: string) => void }) {
  const t = useText();
  const directories = [...new Set([...pack.dirs, ...suggested])];
  const [directory, setDirectory] = useState(directories[0] ?? "");
  const [name, setName] = useState("");
  const make = async () => {
    const file = new File(["\n"], name.includes(".") ? name : `${name}.md`);
    const { path } = await api.importIntoPack(pack.workflowId, file, directory);
    if (path) onMade(path);
  };
  return (
    <Ask
      title={t("New file", "新建文件")}
      choices={[{ label: t("Create", "创建"), look: "primary", run: make }]}
      onClose={onClose}
    >
      <Field label={t("Folder", "文件夹")}>
        {(control) => (
          <Select
            {...control}
            options={directories.map((it) => [it, it])}
            value={directory}
            onChange={setDirectory}
          />
        )}
      </Field>
      <Field
        label={t("Name", "名称")}
        hint={t("Without an extension it gets .md.", "不写扩展名时默认为 .md。")}
      >
        {(control) => <Input {...control} required value={name} onChange={setName} />}
      </Field>
    </Ask>
  );
}

export function NewFolderDialog({ id, onClose }: Closing & { id: string }) {
  const t = useText();
  const [name, setName] = useState("");
  return (
    <Ask
      title={t("New folder", "新建文件夹")}
      choices={[
        {
          label: t("Create", "创建"),
          look: "primary",
          run: () => api.changePack(id, { action: "mkdir", name }),
        },
      ]}
      onClose={onClose}
    >
      <Field label={t("Name", "名称")}>
        {(control) => <Input {...control} required value={name} onChange={setName} />}
      </Field>
    </Ask>
  );
}

export function RenameDialog({ id, path, onMoved, onClose }: FileProps) {
  const t = useText();
  const [to, setTo] = useState(path);
  const rename = async () =>
    onMoved((await api.changePack(id, { action: "rename", path, to })).path ?? undefined);
  return (
    <Ask
      title={t("Rename", "重命名")}
      choices={[{ label: t("Rename", "重命名"), look: "primary", run: rename }]}
      onClose={onClose}
    >
      <Field label={t("Path", "路径")}>
        {(control) => <Input {...control} required value={to} onChange={setTo} />}
      </Field>
    </Ask>
  );
}

export function DeleteFileDialog({ id, path, onMoved, onClose }: FileProps) {
  const t = useText();
  const remove = () => api.changePack(id, { action: "delete", path }).then(() => onMoved());
  return (
    <Ask
      title={t(`Delete ${path}?`, `删除 ${path}？`)}
      choices={[{ label: t("Delete", "删除"), look: "danger", run: remove }]}
      onClose={onClose}
    >
      <p>{t("It cannot be brought back.", "删除后无法恢复。")}</p>
    </Ask>
  );
}

export function DestroyDialog({ pack, onClose }: Closing & { pack: PackListing }) {
  const t = useText();
  const destroy = () => api.changePack(pack.workflowId, { action: "destroy" });
  return (
    <Ask
      title={t("Destroy the pack?", "销毁技能包？")}
      choices={[{ label: t("Destroy", "销毁"), look: "danger", run: destroy }]}
      onClose={onClose}
    >
      <p>
        {t(
          `Its folder and ${count(pack.files.length, "file")} are deleted, and cannot be brought back.`,
          `它的文件夹和其中的 ${pack.files.length} 个文件将被删除，无法恢复。`,
        )}
      </p>
    </Ask>
  );
}
