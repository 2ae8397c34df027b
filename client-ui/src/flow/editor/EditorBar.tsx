import { Braces, Download, GitCompare, History, ListChecks, Play } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { useText } from "../../ui/language";
import { Menu } from "../../ui/Menu";
import { Badge } from "../../ui/States";
import { usePublished } from "../api/live";
import { Bar } from "../Bar";
import { JsonDialog } from "../forms/JsonDialog";
import { RecentRuns } from "../library/RecentRuns";
import { OpenContext, useOpen } from "../navigation";
import { download } from "../template/download";
import { textAt } from "../template/read";
import { DiffView } from "./DiffView";
import { HistoryDialog } from "./HistoryDialog";
import { PublishDialog } from "./PublishDialog";
import { StartDialog } from "./StartDialog";
import type { Draft } from "./useDraft";

export function EditorBar({ draft, exit }: { draft: Draft; exit?: ReactNode }) {
  const { template, base, isDirty, save, edit } = draft;
  const [t, open, published] = [useText(), useOpen(), usePublished(base.id)];
  const [shown, show] = useState<"start" | "publish" | "history" | "json" | "changes" | "runs">();
  const [inputs, setInputs] = useState({});
  const close = () => show(undefined);
  const live = isDirty ? undefined : published.find((it) => it.contentHash === base.contentHash);
  const [changes, runs] = [t("Unsaved changes", "未保存的修改"), t("Runs", "运行记录")];
  const badge = (
    <span className="dw-row" role="status">
      {isDirty ? (
        <Badge tone="warning">{t("Unsaved", "未保存")}</Badge>
      ) : live ? (
        <Badge tone="good">
          {t(`Published as revision ${live.revision}`, `已发布为版本 ${live.revision}`)}
        </Badge>
      ) : (
        <Badge>{t("Draft saved", "草稿已保存")}</Badge>
      )}
    </span>
  );
  return (
    <>
      <Bar
        title={textAt(template, "metadata", "name") || base.id}
        badges={badge}
        exit={exit}
        onBack={() => open({})}
      >
        <Button busy={save.isPending} onClick={() => save.mutate(undefined)}>
          {t("Save", "保存")}
        </Button>
        <Button onClick={() => show("publish")}>{t("Publish…", "发布…")}</Button>
        <Button look="primary" icon={Play} onClick={() => show("start")}>
          {t("Run…", "运行…")}
        </Button>
        <Menu
          label={t("More", "更多")}
          items={[
            { label: runs, icon: ListChecks, run: () => show("runs") },
            { label: changes, icon: GitCompare, run: () => show("changes") },
            { label: t("Revision history", "版本历史"), icon: History, run: () => show("history") },
            { label: t("Edit as JSON", "以 JSON 编辑"), icon: Braces, run: () => show("json") },
            { label: t("Export", "导出"), icon: Download, run: () => download(template) },
          ]}
        />
      </Bar>
      {shown === "start" && (
        <StartDialog
          draft={draft}
          initial={live?.revision}
          inputs={inputs}
          onInputs={setInputs}
          onClose={close}
        />
      )}
      {shown === "publish" && <PublishDialog draft={draft} onClose={close} />}
      {shown === "history" && <HistoryDialog draft={draft} onClose={close} />}
      {shown === "json" && (
        <JsonDialog
          title={t("Workflow as JSON", "工作流 JSON")}
          value={template}
          onApply={(next) => edit(() => next)}
          onClose={close}
        />
      )}
      {shown === "changes" && (
        <Dialog title={changes} onClose={close}>
          <DiffView id={base.id} template={template} />
        </Dialog>
      )}
      {shown === "runs" && (
        <Dialog title={runs} size="medium" onClose={close}>
          <OpenContext.Provider
            value={(place) => {
              close();
              open(place);
            }}
          >
            <RecentRuns templateId={base.id} />
          </OpenContext.Provider>
        </Dialog>
      )}
    </>
  );
}
