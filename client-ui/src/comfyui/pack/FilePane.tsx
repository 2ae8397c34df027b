import { useMutation, useQuery } from "@tanstack/react-query";
import { TextCursorInput, Trash2 } from "lucide-react";
import { type KeyboardEvent, useRef, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Field, Input, TextArea } from "../../ui/Field";
import { withQuery } from "../../ui/http";
import { useText } from "../../ui/language";
import { Badge, Failure } from "../../ui/States";
import { useUnsaved } from "../../ui/Unsaved";
import { PREFIX, api } from "../api/routes";
import { useNavigation } from "../navigation";
import { DeleteFileDialog, RenameDialog } from "./dialogs";

interface FilePaneProps {
  id: string;
  path: string;
  exists: boolean;
  /** Without a path, the file is gone. */
  onMoved: (to?: string) => void;
}

export function FilePane({ id, path, exists, onMoved }: FilePaneProps) {
  const [t, { leave, unsaved }] = [useText(), useNavigation()];
  const [isPicture, isMain] = [/\.(png|jpe?g|webp|gif|svg)$/i.test(path), !path.includes("/")];
  const query = useQuery({
    queryKey: ["pack", id, path],
    queryFn: () => api.packFile(id, path),
    enabled: exists && !isPicture,
    gcTime: 0,
  });
  // What is typed lies over what is stored, so reading the disk again loses none of it.
  const [typed, setTyped] = useState<{ summary?: string; content?: string }>();
  const [dialog, setDialog] = useState<"rename" | "delete">();
  const {
    summary = query.data?.summary ?? "",
    content = query.data?.body ?? query.data?.content ?? "",
  } = typed ?? {};
  const isReady = !exists || query.isSuccess;
  const store = async () => {
    await api.changePack(id, {
      action: "write",
      path,
      content,
      summary: isMain ? summary : undefined,
    });
    await query.refetch();
    setTyped((now) => (now === typed ? undefined : now));
  };
  const save = useMutation({ mutationFn: store });
  useUnsaved(unsaved, !!typed, store);
  const indent = useIndent((content) => setTyped({ ...typed, content }));

  return (
    <div className="dw-stack cf-pack-file">
      <div className="dw-row">
        <h3 className="dw-heading dw-clip">{path}</h3>
        {typed && <Badge tone="warning">{t("Unsaved", "未保存")}</Badge>}
        <span className="dw-grow" />
        {!isMain && (
          <IconButton
            icon={TextCursorInput}
            label={t("Rename", "重命名")}
            onClick={() => leave(() => setDialog("rename"))}
          />
        )}
        {!isMain && (
          <IconButton
            icon={Trash2}
            label={t("Delete the file", "删除文件")}
            onClick={() => setDialog("delete")}
          />
        )}
        {!isPicture && (
          <Button
            look="primary"
            disabled={!typed}
            busy={save.isPending}
            onClick={() => save.mutate()}
          >
            {t("Save", "保存")}
          </Button>
        )}
      </div>
      <Failure error={save.error ?? query.error} />
      {isPicture && exists && (
        <img
          className="cf-player"
          src={withQuery(`${PREFIX}/workflows/skill/raw`, { id, path })}
          alt={path}
        />
      )}
      {isMain && isReady && (
        <Field
          label={t("Summary", "摘要")}
          hint={t("The one line that the agent sees in the list.", "智能体在列表中看到的一句话。")}
        >
          {(control) => (
            <Input
              {...control}
              value={summary}
              onChange={(summary) => setTyped({ ...typed, summary })}
            />
          )}
        </Field>
      )}
      {!isPicture && isReady && (
        <>
          <TextArea
            className="dw-input dw-mono cf-pack-text"
            aria-label={t("Content", "内容")}
            spellCheck={false}
            value={content}
            onChange={(content) => setTyped({ ...typed, content })}
            onKeyDown={isMain ? undefined : indent}
          />
          {!isMain && (
            <p className="dw-hint">
              {t(
                "Tab indents. Escape, then Tab, leaves the text.",
                "Tab 用于缩进；先按 Esc 再按 Tab 可离开文本框。",
              )}
            </p>
          )}
        </>
      )}
      {dialog === "rename" && (
        <RenameDialog id={id} path={path} onMoved={onMoved} onClose={() => setDialog(undefined)} />
      )}
      {dialog === "delete" && (
        <DeleteFileDialog
          id={id}
          path={path}
          onMoved={onMoved}
          onClose={() => setDialog(undefined)}
        />
      )}
    </div>
  );
}

function useIndent(onChange: (text: string) => void) {
  const lastKey = useRef("");
  return (event: KeyboardEvent<HTMLTextAreaElement>) => {
    const { key, shiftKey, currentTarget: area } = event;
    if (key === "Tab" && !shiftKey && lastKey.current !== "Escape") {
      event.preventDefault();
      area.setRangeText("  ", area.selectionStart, area.selectionStart, "end");
      onChange(area.value);
    }
    lastKey.current = key;
  };
}
