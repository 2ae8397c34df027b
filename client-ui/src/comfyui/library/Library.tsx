import { keepPreviousData } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useRef, useState } from "react";
import { Search, Select } from "../../ui/Field";
import { useSettled } from "../../ui/hooks";
import { useText } from "../../ui/language";
import { Badge, Failure, Loading, Notes } from "../../ui/States";
import { useLiveQuery } from "../api/live";
import { api } from "../api/routes";
import type { Summary } from "../api/types";
import { ExtractDialog } from "../canvas/ExtractDialog";
import { useConnection } from "../Connection";
import { CanvasRow } from "./CanvasRow";
import { DeleteDialog, WorkflowCard } from "./WorkflowCard";
import { useTagName } from "./tags";
import { Toolbar } from "./Toolbar";

type Row = [key: string, render: () => ReactNode];

export function useSummaries(query = "", tag = "") {
  return useLiveQuery({
    queryKey: ["library", "summaries", query, tag],
    queryFn: () => api.summaries(query, tag),
    placeholderData: keepPreviousData,
  });
}

/** The library and ComfyUI's canvases, as one list of which only the visible rows exist. */
export function Library() {
  const [t, tagName] = [useText(), useTagName()];
  const [search, setSearch] = useState("");
  const [tag, setTag] = useState("");
  const [folded, setFolded] = useState<Record<string, boolean>>({});
  const [deleting, setDeleting] = useState<Summary>();
  const [extracting, setExtracting] = useState<string>();
  const library = useSummaries(useSettled(search), tag);
  const canvases = useLiveQuery({ queryKey: ["canvases"], queryFn: api.canvases });

  const isDown = useConnection().data?.ok === false;

  const section = (
    name: string,
    title: string,
    query: typeof library | typeof canvases,
    rows: Row[],
    empty: string,
  ): Row[] => {
    const head = () => (
      <button
        type="button"
        className="cf-section"
        aria-expanded={!folded[name]}
        onClick={() => setFolded({ ...folded, [name]: !folded[name] })}
      >
        {folded[name] ? <ChevronRight /> : <ChevronDown />}
        {title}
        {query.data && <Badge>{rows.length}</Badge>}
      </button>
    );
    const problems = query.data && "problems" in query.data ? query.data.problems : [];
    const state = () => (
      <div className="cf-section-state dw-stack">
        {query === canvases && query.error && isDown ? (
          <p className="dw-hint">{t("ComfyUI is not connected.", "尚未连接 ComfyUI。")}</p>
        ) : (
          <Failure error={query.error} retry={query.refetch} />
        )}
        <Notes lines={problems} />
        {query.isPending && <Loading />}
        {query.isSuccess && !rows.length && (
          <p className="dw-hint">{search || tag ? t("Nothing matches.", "没有匹配项。") : empty}</p>
        )}
      </div>
    );
    const states: Row[] =
      query.error || problems.length || !rows.length ? [[`${name} state`, state]] : [];
    return [[name, head], ...(folded[name] ? [] : [...states, ...rows])];
  };
  const cards = (library.data?.workflows ?? []).map((workflow): Row => [
    workflow.id,
    () => <WorkflowCard workflow={workflow} onDelete={() => setDeleting(workflow)} />,
  ]);
  const files = (canvases.data?.workflows ?? [])
    .filter(({ name }) => !tag && name.toLowerCase().includes(search.toLowerCase()))
    .map((canvas): Row => [
      canvas.name,
      () => <CanvasRow canvas={canvas} onExtract={() => setExtracting(canvas.name)} />,
    ]);
  const rows = [
    ...section(
      "library",
      t("Library", "工作流库"),
      library,
      cards,
      t(
        "Nothing is saved yet. Extract a canvas, or import a file.",
        "还没有工作流。可以提取画布，或导入文件。",
      ),
    ),
    ...section(
      "canvases",
      t("Canvases in ComfyUI", "ComfyUI 中的画布"),
      canvases,
      files,
      t("What you save in ComfyUI appears here.", "在 ComfyUI 中保存的画布会显示在这里。"),
    ),
  ];

  const scroller = useRef<HTMLDivElement>(null);
  const list = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => rows[index]?.[0] ?? index,
    estimateSize: () => 96,
    // A list that is hidden measures nothing, and must keep its place.
    measureElement: (element, _, { itemSizeCache, options }) =>
      element.getBoundingClientRect().height ||
      (itemSizeCache.get(options.getItemKey(Number(element.getAttribute("data-index")))) ?? 96),
    overscan: 4,
  });
  const tags = (library.data?.tags ?? []).filter(([name, count]) => count || name === tag);
  return (
    <>
      <Toolbar onRefresh={() => Promise.all([library.refetch(), canvases.refetch()])} />
      <div className="dw-row cf-library-search">
        <Search label={t("Search workflows", "搜索工作流")} value={search} onChange={setSearch} />
        <div className="cf-filter">
          <Select
            aria-label={t("Tag", "标签")}
            options={[
              ["", t("All tags", "全部标签")],
              ...tags.map(([name, count]) => [name, `${tagName(name)} (${count})`] as const),
            ]}
            value={tag}
            onChange={setTag}
          />
        </div>
      </div>
      <div ref={scroller} className="dw-scroll cf-library">
        <div className="cf-virtual" style={{ height: list.getTotalSize() }}>
          {list.getVirtualItems().map(({ key, index, start }) => (
            <div key={key} ref={list.measureElement} data-index={index} style={{ top: start }}>
              {rows[index]?.[1]()}
            </div>
          ))}
        </div>
      </div>
      {deleting && <DeleteDialog workflow={deleting} onClose={() => setDeleting(undefined)} />}
      {extracting && <ExtractDialog file={extracting} onClose={() => setExtracting(undefined)} />}
    </>
  );
}
