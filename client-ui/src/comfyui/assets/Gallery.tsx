// A grid of any length. Only the rows in view exist, and only their pages are fetched.

import { useQueries } from "@tanstack/react-query";
import { useVirtualizer } from "@tanstack/react-virtual";
import { Trash2 } from "lucide-react";
import { useLayoutEffect, useRef, useState } from "react";
import { IconButton } from "../../ui/Button";
import { useWidth } from "../../ui/hooks";
import { toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { Badge, Failure } from "../../ui/States";
import { type AssetSearch, api } from "../api/routes";
import type { Asset, AssetPage } from "../api/types";
import { Lightbox } from "../media/Lightbox";
import { Preview } from "../media/Preview";

const PAGE = 100;
const GAP = 12;
const CAPTION = 26;

export function pageQuery(search: AssetSearch, offset: number) {
  return {
    queryKey: ["assets", "page", search, offset],
    queryFn: () => api.assets({ ...search, offset, limit: PAGE }),
    gcTime: 30_000,
  };
}

export function Gallery({
  search,
  first,
  onDelete,
}: {
  search: AssetSearch;
  first: AssetPage;
  onDelete: (asset: Asset) => void;
}) {
  const scroller = useRef<HTMLDivElement>(null);
  const width = Math.max(0, useWidth(scroller) - GAP);
  const columns = Math.max(2, Math.floor(width / (width < 700 ? 140 : 190)));
  const height = width / columns + CAPTION;
  const grid = useVirtualizer({
    count: width ? Math.ceil(first.total / columns) : 0,
    getScrollElement: () => scroller.current,
    estimateSize: () => height,
    overscan: 2,
    paddingStart: GAP,
  });
  useLayoutEffect(() => grid.measure(), [grid, height]);

  const rows = grid.getVirtualItems();
  const size = Math.min(PAGE, first.limit);
  const indices = (row: number) =>
    Array.from({ length: columns }, (_, column) => row * columns + column).filter(
      (index) => index < first.total,
    );
  const offsets = [
    ...new Set(rows.flatMap(({ index }) => indices(index)).map((index) => index - (index % size))),
  ];
  const pages = useQueries({
    queries: offsets.map((offset) => ({ ...pageQuery(search, offset), enabled: offset > 0 })),
  });
  const assetAt = (index: number) =>
    pages[offsets.indexOf(index - (index % size))]?.data?.assets[index % size];
  const files = pages
    .flatMap(({ data }) => data?.assets ?? [])
    .flatMap(({ promptId, media }) => media.map((file) => ({ ...file, promptId })));
  const [shown, setShown] = useState<string>();

  return (
    <div ref={scroller} className="dw-scroll cf-gallery">
      <div className="cf-virtual" style={{ height: grid.getTotalSize() }}>
        {rows.map(({ key, index, start }) => (
          <div
            key={key}
            className="cf-gallery-row"
            style={{ top: start, gridTemplateColumns: `repeat(${columns}, minmax(0, 1fr))` }}
          >
            {indices(index).map((at) => {
              const asset = assetAt(at);
              return asset ? (
                <Tile
                  key={asset.promptId}
                  asset={asset}
                  onOpen={() => setShown(asset.promptId)}
                  onDelete={() => onDelete(asset)}
                />
              ) : (
                <div key={at} className="cf-frame" />
              );
            })}
          </div>
        ))}
      </div>
      <div className="cf-gallery-failure">
        <Failure error={pages.find(({ error }) => error)?.error ?? null} />
      </div>
      {shown && (
        <Lightbox
          files={files}
          start={files.findIndex(({ promptId }) => promptId === shown)}
          onClose={() => setShown(undefined)}
        />
      )}
    </div>
  );
}

function Tile({
  asset,
  onOpen,
  onDelete,
}: {
  asset: Asset;
  onOpen: () => void;
  onDelete: () => void;
}) {
  const t = useText();
  const { media, workflowName, parameters } = asset;
  const file = media.find(({ kind }) => kind === "image") ?? media[0];
  const name = workflowName ?? t("Unnamed", "未命名");
  return (
    <article className="cf-tile" aria-label={name}>
      <button
        type="button"
        className="cf-frame"
        aria-label={t(`Open ${file?.filename ?? name}`, `打开 ${file?.filename ?? name}`)}
        title={toText(parameters.prompt).slice(0, 400)}
        disabled={!file}
        onClick={onOpen}
      >
        <Preview file={file} />
        {file?.kind !== "image" && (
          <span className="cf-frame-name dw-hint dw-clip">
            {file?.filename ?? t("No file", "没有文件")}
          </span>
        )}
      </button>
      <div className="dw-row cf-caption">
        <span className="dw-hint dw-grow dw-clip">{name}</span>
        {media.length > 1 && <Badge>{media.length}</Badge>}
      </div>
      <IconButton
        className="cf-corner"
        icon={Trash2}
        label={t("Delete", "删除")}
        onClick={onDelete}
      />
    </article>
  );
}
