import { useMutation } from "@tanstack/react-query";
import { Ban, Upload } from "lucide-react";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { Chips, Search, Select } from "../../ui/Field";
import { DropArea, FileButton } from "../../ui/Files";
import { useText } from "../../ui/language";
import { Failure, Loaded, Notes } from "../../ui/States";
import type { Loadable } from "../api/types";
import { Player, Preview } from "../media/Preview";
import { useLoadArea, useUpload } from "./files";

const PAGE = 60;

export type Picked = Pick<Loadable, "name"> & Partial<Pick<Loadable, "kind" | "source">>;

interface PickerProps {
  current?: string;
  /** The kind of file that it starts with. */
  kind?: string;
  /** Without a file, the choice is "none". */
  onPick: (file?: Picked) => unknown;
  onClose: () => void;
}

export function Picker({ current, kind: firstKind = "", onPick, onClose }: PickerProps) {
  const [t, area] = [useText(), useLoadArea()];
  const [source, setSource] = useState("");
  const [kind, setKind] = useState(firstKind);
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE);
  const pick = useMutation({
    mutationFn: async (file?: Picked) => await onPick(file),
    onSuccess: onClose,
  });
  const upload = useUpload((name) => pick.mutate({ name }));
  const isWanted = (file: Loadable) =>
    (!source || file.source === source) &&
    (!kind || file.kind === kind) &&
    file.name.toLowerCase().includes(search.toLowerCase());

  return (
    <Dialog title={t("Choose a file", "选择文件")} size="large" onClose={onClose}>
      <DropArea
        className="dw-stack cf-picker"
        label={t("Drop to upload", "松开以上传")}
        paste="always"
        onFiles={upload.mutate}
      >
        <div className="dw-row dw-wrap">
          <Chips
            label={t("Source", "来源")}
            options={[
              ["", t("All", "全部")],
              ["imported", t("Imported", "已导入")],
              ["generated", t("Generated", "已生成")],
            ]}
            value={source}
            onChange={setSource}
          />
          <Search label={t("Search names", "搜索名称")} value={search} onChange={setSearch} />
          <div className="cf-filter">
            <Select
              aria-label={t("Type", "类型")}
              options={[
                ["", t("All types", "全部类型")],
                ["image", t("Images", "图片")],
                ["video", t("Video", "视频")],
                ["audio", t("Audio", "音频")],
              ]}
              value={kind}
              onChange={setKind}
            />
          </div>
          <FileButton
            icon={Upload}
            busy={upload.isPending}
            title={t("Or drop or paste a file", "也可以拖入或粘贴文件")}
            onFiles={upload.mutate}
          >
            {t("Upload", "上传")}
          </FileButton>
        </div>
        <Failure error={upload.error ?? pick.error} />
        <Loaded query={area}>
          {({ files, error }) => {
            const wanted = files.filter(isWanted);
            return (
              <>
                <Notes lines={error ? [error] : []} />
                <div className="cf-masonry">
                  <button
                    type="button"
                    className="cf-pick cf-pick-none"
                    onClick={() => pick.mutate(undefined)}
                  >
                    <Ban />
                    {t("None", "清空")}
                  </button>
                  {wanted.slice(0, limit).map((file) => (
                    <Choice
                      key={file.name}
                      file={file}
                      isCurrent={file.name === current}
                      onPick={() => pick.mutate(file)}
                    />
                  ))}
                </div>
                {!wanted.length && (
                  <p className="dw-hint">
                    {t(
                      "No file is here yet. Upload, drop or paste one.",
                      "这里还没有文件。可以上传、拖入或粘贴。",
                    )}
                  </p>
                )}
                {wanted.length > limit && (
                  <Button onClick={() => setLimit(limit + PAGE)}>
                    {t("Show more", "显示更多")}
                  </Button>
                )}
              </>
            );
          }}
        </Loaded>
      </DropArea>
    </Dialog>
  );
}

/** A player stands outside the button, so playing picks nothing. */
function Choice({
  file,
  isCurrent,
  onPick,
}: {
  file: Loadable;
  isCurrent: boolean;
  onPick: () => void;
}) {
  return (
    <div className="cf-pick" data-current={isCurrent}>
      {file.kind !== "image" && <Player file={{ ...file, filename: file.name }} />}
      <button type="button" aria-current={isCurrent} title={file.name} onClick={onPick}>
        {file.kind === "image" && <Preview file={file} />}
        <span className="dw-clip dw-hint">{file.name}</span>
      </button>
    </div>
  );
}
