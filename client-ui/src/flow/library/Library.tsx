import { useMutation } from "@tanstack/react-query";
import { Plus, Sparkles, Upload, Workflow } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button } from "../../ui/Button";
import { Search } from "../../ui/Field";
import { DropArea, FileButton } from "../../ui/Files";
import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Menu } from "../../ui/Menu";
import { Badge, Empty, Failure, Loaded } from "../../ui/States";
import { useEntries } from "../api/live";
import { useApi } from "../api/routes";
import type { Entry } from "../api/types";
import { Bar } from "../Bar";
import { useOpen } from "../navigation";
import { ImportDialog } from "./ImportDialog";
import { NewDialog } from "./NewDialog";
import { RecentRuns } from "./RecentRuns";

export function Library({ exit }: { exit?: ReactNode }) {
  const [t, api, open, entries] = [useText(), useApi(), useOpen(), useEntries()];
  const [isCreating, setCreating] = useState(false);
  const example = useMutation({
    mutationFn: api.addExample,
    onSuccess: ({ id }) => open({ templateId: id }),
  });
  const read = useMutation({
    mutationFn: async ([file]: File[]) => api.read((await file?.text()) ?? ""),
  });
  const addExample = {
    label: t("Add the example", "添加示例"),
    icon: Sparkles,
    run: () => example.mutate(),
  };
  const empty = (
    <Empty icon={Workflow} title={t("No workflows yet", "还没有工作流")}>
      <p>
        {t(
          "Draw one here, import a file, or ask an agent to build one.",
          "可以在这里绘制、导入文件，或让智能体来搭建。",
        )}
      </p>
      <Button icon={Sparkles} busy={example.isPending} onClick={addExample.run}>
        {addExample.label}
      </Button>
    </Empty>
  );
  return (
    <DropArea
      className="dw-column"
      label={t("Drop a workflow in JSON or YAML", "拖入 JSON 或 YAML 格式的工作流")}
      paste="hover"
      onFiles={read.mutate}
    >
      <Bar title={t("Workflows", "工作流")} exit={exit}>
        <FileButton
          icon={Upload}
          accept=".json,.yaml,.yml"
          busy={read.isPending}
          onFiles={read.mutate}
        >
          {t("Import…", "导入…")}
        </FileButton>
        <Button look="primary" icon={Plus} onClick={() => setCreating(true)}>
          {t("New workflow", "新建工作流")}
        </Button>
        <Menu label={t("More", "更多")} items={[addExample]} />
      </Bar>
      <div className="fl-banner">
        <Failure error={example.error} />
        <Failure error={read.error} />
      </div>
      <div className="fl-library">
        <div className="dw-stack">
          <Loaded query={entries}>{(all) => (all.length ? <Entries all={all} /> : empty)}</Loaded>
        </div>
        <section className="dw-stack" aria-label={t("Recent runs", "最近的运行")}>
          <h3 className="fl-caption">{t("Recent runs", "最近的运行")}</h3>
          <RecentRuns />
        </section>
      </div>
      {isCreating && <NewDialog onClose={() => setCreating(false)} />}
      {read.isSuccess && <ImportDialog template={read.data} onClose={read.reset} />}
    </DropArea>
  );
}

function Entries({ all }: { all: Entry[] }) {
  const [t, open, date] = [useText(), useOpen(), useDateFormat()];
  const [search, setSearch] = useState("");
  const found = all.filter(({ id, name, description }) =>
    `${id} ${name} ${description}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  return (
    <>
      <div className="dw-row">
        <Search label={t("Search workflows", "搜索工作流")} value={search} onChange={setSearch} />
      </div>
      {!found.length && <p className="dw-empty">{t("Nothing matches.", "没有匹配项。")}</p>}
      <div className="fl-entries">
        {found.map(({ id, name, description, draft, published }) => (
          <button
            key={id}
            type="button"
            className="fl-entry"
            onClick={() => open({ templateId: id })}
          >
            <span className="dw-row">
              <span className="dw-heading dw-grow dw-clip">{name || id}</span>
              {!published.some((it) => it.contentHash === draft.contentHash) && (
                <Badge>{t("Draft", "草稿")}</Badge>
              )}
              {published.length > 0 && (
                <Badge tone="good">
                  {t(`Revision ${published.length}`, `版本 ${published.length}`)}
                </Badge>
              )}
            </span>
            <span className="fl-excerpt">{description}</span>
            <span className="dw-hint dw-clip">
              {id} · {date(draft.updatedAt)}
            </span>
          </button>
        ))}
      </div>
    </>
  );
}
