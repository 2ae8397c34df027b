import { keepPreviousData } from "@tanstack/react-query";
import { CalendarDays, Images, RefreshCw, X } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Field, Input, Search, Select } from "../../ui/Field";
import { count } from "../../ui/format";
import { useSettled } from "../../ui/hooks";
import { useText } from "../../ui/language";
import { Empty, Loaded, Notes, Notice } from "../../ui/States";
import { queries } from "../../ui/Surface";
import { useLiveQuery } from "../api/live";
import type { AssetSearch } from "../api/routes";
import type { Asset, Deletion } from "../api/types";
import { useSummaries } from "../library/Library";
import { DeleteAssetDialog, DeletionReport } from "./DeleteAssetDialog";
import { Gallery, pageQuery } from "./Gallery";

export function AssetsTab({
  search,
  onSearch,
}: {
  search: AssetSearch;
  onSearch: (search: AssetSearch) => void;
}) {
  const [t, settled] = [useText(), useSettled(search)];
  const first = useLiveQuery({ ...pageQuery(settled, 0), placeholderData: keepPreviousData });
  const [showsDays, setShowsDays] = useState(false);
  const [deleting, setDeleting] = useState<Asset>();
  const [deletion, setDeletion] = useState<Deletion>();
  const saved = useSummaries().data?.workflows.map(({ name }) => name) ?? [];
  const names = new Set([
    search.workflow,
    ...(first.data?.assets.map(({ workflowName }) => workflowName) ?? []),
    ...saved,
  ]);
  const total = first.data?.total;

  return (
    <>
      <div className="cf-toolbar cf-assets-tools">
        <Search
          label={t("Search prompts and names", "搜索提示词和名称")}
          value={search.query ?? ""}
          onChange={(query) => onSearch({ ...search, query })}
        />
        <div className="cf-filter">
          <Select
            aria-label={t("Workflow", "工作流")}
            options={[
              ["", t("All workflows", "全部工作流")],
              ...[...names].flatMap((name) => (name ? [[name, name] as const] : [])),
            ]}
            value={search.workflow ?? ""}
            onChange={(workflow) => onSearch({ ...search, workflow })}
          />
        </div>
        <IconButton
          icon={CalendarDays}
          label={t("Filter by day", "按日期筛选")}
          aria-expanded={showsDays}
          onClick={() => {
            setShowsDays(!showsDays);
            onSearch({ ...search, since: undefined, until: undefined });
          }}
        />
        <IconButton
          icon={RefreshCw}
          label={t("Refresh", "刷新")}
          onClick={() => void queries.invalidateQueries({ queryKey: ["assets"] })}
        />
        <span className="dw-hint cf-total" role="status">
          {total !== undefined && t(count(total, "run"), `${total.toLocaleString("zh")} 次运行`)}
        </span>
      </div>
      {showsDays && (
        <div className="dw-row cf-banner cf-days">
          <Field label={t("From", "从")}>
            {(control) => (
              <Input
                {...control}
                type="date"
                max="9999-12-31"
                value={search.since ?? ""}
                onChange={(since) => onSearch({ ...search, since })}
              />
            )}
          </Field>
          <Field label={t("To", "到")}>
            {(control) => (
              <Input
                {...control}
                type="date"
                max="9999-12-31"
                value={search.until ?? ""}
                onChange={(until) => onSearch({ ...search, until })}
              />
            )}
          </Field>
        </div>
      )}
      <div className="dw-stack cf-banner">
        <Notes lines={first.data?.problems} />
        {deletion && (
          <Notice
            tone={deletion.failures.length ? "danger" : "info"}
            action={
              <IconButton
                icon={X}
                label={t("Dismiss", "忽略")}
                onClick={() => setDeletion(undefined)}
              />
            }
          >
            <DeletionReport deletion={deletion} />
          </Notice>
        )}
      </div>
      <Loaded query={first}>
        {(page) =>
          page.total ? (
            <Gallery
              key={JSON.stringify(settled)}
              search={settled}
              first={page}
              onDelete={setDeleting}
            />
          ) : Object.values(settled).some(Boolean) ? (
            <Empty icon={Images} title={t("Nothing matches", "没有匹配项")} />
          ) : (
            <Empty icon={Images} title={t("No results yet", "还没有结果")}>
              <p>
                {t(
                  "Whatever you or the agent make appears here.",
                  "你或智能体生成的内容都会显示在这里。",
                )}
              </p>
            </Empty>
          )
        }
      </Loaded>
      {deleting && (
        <DeleteAssetDialog
          asset={deleting}
          onDeleted={setDeletion}
          onClose={() => setDeleting(undefined)}
        />
      )}
    </>
  );
}
