import { Ask } from "../../ui/Dialog";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { api } from "../api/routes";
import type { Asset, Deletion } from "../api/types";

export function DeleteAssetDialog({
  asset,
  onDeleted,
  onClose,
}: {
  asset: Asset;
  onDeleted: (deletion: Deletion) => void;
  onClose: () => void;
}) {
  const t = useText();
  const remove = () => api.deleteAsset(asset.promptId).then(onDeleted);
  return (
    <Ask
      title={t("Delete this result?", "删除这个结果？")}
      choices={[{ label: t("Delete", "删除"), look: "danger", run: remove }]}
      onClose={onClose}
    >
      <p>
        {t(
          "Its record goes, and its files too where ComfyUI's output folder is set. Neither can be brought back.",
          "记录会被删除；如果设置了 ComfyUI 输出文件夹，文件也会被删除。删除后无法恢复。",
        )}
      </p>
      <ul className="dw-mono dw-hint">
        {asset.media.map(({ filename }, at) => (
          <li key={at}>{filename}</li>
        ))}
      </ul>
    </Ask>
  );
}

export function DeletionReport({
  deletion: { files, deleted, missing, skipped, outputDir, failures },
}: {
  deletion: Deletion;
}) {
  const t = useText();
  if (files && !outputDir) {
    return t(
      "Only the record was deleted. To delete files too, set ComfyUI's output folder in the settings.",
      "只删除了记录。如需同时删除文件，请在设置中填写 ComfyUI 输出文件夹。",
    );
  }
  const sentences = [
    t(`Deleted the record and ${count(deleted, "file")}.`, `已删除记录和 ${deleted} 个文件。`),
    missing && t(`${missing} had gone already.`, `${missing} 个文件已不存在。`),
    skipped &&
      t(
        `${skipped} stayed: shared, replaced or not an output.`,
        `${skipped} 个文件被保留：它们被共用、已被替换或不是输出文件。`,
      ),
    ...failures,
  ];
  return sentences.filter(Boolean).join(" ");
}
