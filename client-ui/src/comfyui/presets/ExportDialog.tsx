import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { formatBytes } from "../../ui/format";
import { useText } from "../../ui/language";
import { Failure, Loaded, Notes, Notice } from "../../ui/States";
import { PREFIX, api } from "../api/routes";
import { useSummaries } from "../library/Library";
import { PackBadge } from "../library/WorkflowCard";
import { Checklist } from "./Checklist";

const ASK_EVERY_MS = 200;
const PATIENCE_MS = 120_000;

/** The browser downloads it as any file, so a download manager can too. Then the plugin says what it packed. */
async function download(ids: string[]) {
  const time = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000).toISOString();
  const filename = `dsh-comfyui-presets-${time.replace(/[-:Z]/g, "").replace(/[T.]/g, "-")}.zip`;
  const query = new URLSearchParams(ids.map((id) => ["ids", id])).toString();
  Object.assign(document.createElement("a"), {
    href: `${PREFIX}/workflows/export/${filename}?${query}`,
    download: filename,
  }).click();
  for (let waited = 0; waited < PATIENCE_MS; waited += ASK_EVERY_MS) {
    await new Promise((resolve) => setTimeout(resolve, ASK_EVERY_MS));
    const { last, failed } = await api.lastExport();
    if (last?.filename === filename) return last;
    if (failed?.filename === filename) throw new Error(failed.error);
  }
  throw new Error(`${filename} was never asked for. Let the browser download it.`);
}

export function ExportDialog({ onClose }: { onClose: () => void }) {
  const [t, library] = [useText(), useSummaries()];
  const [chosen, setChosen] = useState<string[]>([]);
  const { mutate, data: made, error, isPending } = useMutation({ mutationFn: download });
  const footer = (
    <>
      <Button onClick={onClose}>{made ? t("Done", "完成") : t("Cancel", "取消")}</Button>
      <Button
        look="primary"
        disabled={!chosen.length}
        busy={isPending}
        onClick={() => mutate(chosen)}
      >
        {t(`Export (${chosen.length})`, `导出（${chosen.length}）`)}
      </Button>
    </>
  );
  return (
    <Dialog title={t("Export presets", "导出预设")} size="medium" footer={footer} onClose={onClose}>
      <Loaded query={library}>
        {({ workflows }) => (
          <>
            <Checklist
              items={workflows.map((it) => ({
                key: it.id,
                name: it.name,
                parameters: it.parameterCount,
                badge: <PackBadge has={it.hasSkill} required={it.requireSkill} />,
              }))}
              chosen={chosen}
              onChange={setChosen}
            />
            <p className="dw-hint cf-excerpt">
              {workflows
                .flatMap(({ id, name }) => (chosen.includes(id) ? [name] : []))
                .join(t(", ", "、")) ||
                t(
                  "Choose the workflows to pack, with their skill packs.",
                  "选择要打包的工作流，技能包会一并导出。",
                )}
            </p>
          </>
        )}
      </Loaded>
      <Failure error={error} />
      {made && (
        <Notice tone="good">
          <strong>{`${made.filename} (${formatBytes(made.size)})`}</strong>
          <p className="cf-excerpt">{made.names.join(t(", ", "、"))}</p>
        </Notice>
      )}
      <Notes lines={made?.warnings} />
    </Dialog>
  );
}
