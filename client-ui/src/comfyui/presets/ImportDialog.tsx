import { useMutation } from "@tanstack/react-query";
import { PackageOpen } from "lucide-react";
import { useEffect, useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { DropArea, FileButton } from "../../ui/Files";
import { count, useDateFormat } from "../../ui/format";
import { toText } from "../../ui/json";
import { useLanguage, useText } from "../../ui/language";
import { Empty, Failure, Notice } from "../../ui/States";
import { api } from "../api/routes";
import { PackBadge } from "../library/WorkflowCard";
import { Checklist } from "./Checklist";

export function ImportDialog({ zip: given, onClose }: { zip?: File; onClose: () => void }) {
  const [t, language, date] = [useText(), useLanguage(), useDateFormat()];
  const [chosen, setChosen] = useState<number[]>([]);
  const analyse = useMutation({
    mutationFn: api.analysePackage,
    onSuccess: ({ analysis }) => setChosen(analysis.workflows.map(({ index }) => index)),
  });
  const apply = useMutation({
    mutationFn: (zip: File) => api.importPackage(language, zip, chosen),
  });
  const { mutate: read, variables: zip, data } = analyse;
  useEffect(() => given && read(given), [given, read]);
  const take = ([file]: File[]) => file && read(file);

  const title = t("Import presets", "导入预设");
  if (apply.data) {
    const done = (
      <Button look="primary" onClick={onClose}>
        {t("Done", "完成")}
      </Button>
    );
    return (
      <Dialog title={title} size="medium" footer={done} onClose={onClose}>
        {apply.data.results.map(({ index, name, newName, error, warnings }) => (
          <Notice key={index} tone={error ? "danger" : warnings.length ? "warning" : "good"}>
            {[
              newName && newName !== name ? `${name} → ${newName}` : name,
              ...new Set([error, ...warnings]),
            ]
              .filter(Boolean)
              .join("\n")}
          </Notice>
        ))}
      </Dialog>
    );
  }
  const footer = (
    <>
      <Button onClick={onClose}>{t("Cancel", "取消")}</Button>
      <Button
        look="primary"
        disabled={!data || !chosen.length}
        busy={apply.isPending}
        onClick={() => zip && apply.mutate(zip)}
      >
        {t(`Import (${chosen.length})`, `导入（${chosen.length}）`)}
      </Button>
    </>
  );
  const { workflows = [], exportedAt } = data?.analysis ?? {};
  return (
    <Dialog title={title} size="medium" footer={footer} onClose={onClose}>
      <DropArea
        className="dw-stack"
        label={t("Drop a preset zip", "拖入预设包")}
        paste="always"
        onFiles={take}
      >
        {data ? (
          <>
            <p>
              {[
                zip.name,
                t(count(workflows.length, "workflow"), `${workflows.length} 个工作流`),
                date(toText(exportedAt)),
              ]
                .filter(Boolean)
                .join(" · ")}
            </p>
            <Checklist
              items={workflows.map((it) => ({
                ...it,
                key: it.index,
                parameters: it.paramCount,
                badge: <PackBadge has={!!it.skill} required={it.skill?.required} />,
              }))}
              chosen={chosen}
              onChange={setChosen}
            />
            <p className="dw-hint">
              {t(
                "Nothing is overwritten: a name that is taken gets a suffix.",
                "不会覆盖任何内容：重名的工作流会加上后缀。",
              )}
            </p>
          </>
        ) : (
          <Empty icon={PackageOpen} title={t("Drop a preset zip here", "把预设包拖到这里")}>
            <FileButton accept=".zip" busy={analyse.isPending} onFiles={take}>
              {t("Choose a file", "选择文件")}
            </FileButton>
          </Empty>
        )}
        <Failure error={analyse.error ?? apply.error} />
      </DropArea>
    </Dialog>
  );
}
