import { useMutation } from "@tanstack/react-query";
import {
  BookOpen,
  EyeOff,
  FilePlus,
  FileUp,
  FolderOpen,
  FolderPlus,
  RefreshCw,
  Trash2,
} from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Check } from "../../ui/Field";
import { DropArea, FileButton } from "../../ui/Files";
import { useLanguage, useText } from "../../ui/language";
import { Menu } from "../../ui/Menu";
import { Empty, Failure, Loaded, Notice } from "../../ui/States";
import { queries } from "../../ui/Surface";
import { useLiveQuery } from "../api/live";
import { api } from "../api/routes";
import type { Item, PackListing } from "../api/types";
import { Detail } from "../library/Detail";
import { useNavigation } from "../navigation";
import { DestroyDialog, NewFileDialog, NewFolderDialog } from "./dialogs";
import { FilePane } from "./FilePane";
import { FileTree } from "./FileTree";

const MAIN = "SKILL.md";

export default function PackEditor({ item: { id, name } }: { item: Item }) {
  const [t, language] = [useText(), useLanguage()];
  const query = useLiveQuery({ queryKey: ["pack", id], queryFn: () => api.pack(id) });
  const enable = useMutation({
    mutationFn: () => api.changePack(id, { action: "enable" }, language),
  });
  return (
    <Detail title={t(`Skill pack of ${name}`, `${name} 的技能包`)}>
      <Loaded query={query}>
        {({ pack, presetDirs }) =>
          pack ? (
            <Pack pack={pack} suggested={presetDirs} />
          ) : (
            <Empty icon={BookOpen} title={t("It has no skill pack", "还没有技能包")}>
              <p>
                {t(
                  "A pack holds what an agent should know about this workflow: when to use it, good values, things to avoid.",
                  "技能包记录智能体使用这个工作流时应当知道的内容：适用场景、合适的参数和注意事项。",
                )}
              </p>
              <Button look="primary" busy={enable.isPending} onClick={() => enable.mutate()}>
                {t("Create a pack", "创建技能包")}
              </Button>
              <Failure error={enable.error} />
            </Empty>
          )
        }
      </Loaded>
    </Detail>
  );
}

function Pack({ pack, suggested }: { pack: PackListing; suggested: string[] }) {
  const [t, { leave }, id] = [useText(), useNavigation(), pack.workflowId];
  const [path, setPath] = useState(MAIN);
  const [dialog, setDialog] = useState<"file" | "folder" | "destroy">();
  const [ticked, setTicked] = useState<boolean>();
  const close = () => setDialog(undefined);
  const change = useMutation({
    mutationFn: (action: object) => api.changePack(id, action),
    onSuccess: (state) => queries.setQueryData(["pack", id], state),
  });
  const reveal = useMutation({ mutationFn: () => api.reveal(id) });
  const bring = useMutation({
    mutationFn: async (files: File[]) => {
      const failures: string[] = [];
      for (const file of files)
        await api
          .importIntoPack(id, file)
          .catch((error: unknown) => failures.push((error as Error).message));
      if (failures.length) throw new Error(failures.join("\n"));
    },
  });
  return (
    <div className="cf-pack">
      <DropArea
        className="dw-stack dw-tight cf-pack-files"
        label={t("Drop to add to the pack", "松开以加入技能包")}
        paste="hover"
        onFiles={bring.mutate}
      >
        <div className="dw-row cf-pack-tools">
          <FileButton
            look="quiet"
            className="dw-icon-button"
            icon={FileUp}
            aria-label={t("Import files", "导入文件")}
            title={t("Import files", "导入文件")}
            multiple
            busy={bring.isPending}
            onFiles={bring.mutate}
          />
          <IconButton
            icon={FilePlus}
            label={t("New file", "新建文件")}
            onClick={() => leave(() => setDialog("file"))}
          />
          <IconButton
            icon={FolderPlus}
            label={t("New folder", "新建文件夹")}
            onClick={() => setDialog("folder")}
          />
          <IconButton
            icon={FolderOpen}
            label={t(
              "Open the folder, on the harness's machine",
              "打开文件夹（在宿主所在的电脑上）",
            )}
            onClick={() => reveal.mutate()}
          />
          <IconButton
            icon={RefreshCw}
            label={t("Read the disk again", "重新读取磁盘")}
            onClick={() => void queries.invalidateQueries({ queryKey: ["pack"] })}
          />
          <span className="dw-grow" />
          <Menu
            label={t("More", "更多")}
            items={[
              {
                label: t("Disable, and keep the files", "停用（保留文件）"),
                icon: EyeOff,
                run: () => leave(() => change.mutate({ action: "disable" })),
              },
              { label: t("Destroy", "销毁"), icon: Trash2, run: () => setDialog("destroy") },
            ]}
          />
        </div>
        <Failure error={bring.error ?? change.error ?? reveal.error} />
        {reveal.isSuccess && (
          <Notice>
            {t("It has opened on the harness's machine.", "已在宿主所在的电脑上打开。")}
          </Notice>
        )}
        <FileTree
          pack={pack}
          current={path}
          onOpen={(next) => next !== path && leave(() => setPath(next))}
        />
        <Check
          checked={ticked ?? pack.required}
          onChange={(required) => {
            setTicked(required);
            change.mutate(
              { action: "require", required },
              { onSettled: () => setTicked(undefined) },
            );
          }}
        >
          {t("An agent must read it before a run", "智能体运行前必须先阅读")}
        </Check>
        <p className="dw-hint dw-mono">{pack.dir}</p>
      </DropArea>
      <FilePane
        key={path}
        id={id}
        path={path}
        exists={pack.files.some((file) => file.path === path)}
        onMoved={(to) => setPath(to ?? MAIN)}
      />
      {dialog === "file" && (
        <NewFileDialog pack={pack} suggested={suggested} onMade={setPath} onClose={close} />
      )}
      {dialog === "folder" && <NewFolderDialog id={id} onClose={close} />}
      {dialog === "destroy" && <DestroyDialog pack={pack} onClose={close} />}
    </div>
  );
}
