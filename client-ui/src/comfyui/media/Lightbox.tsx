import { useMutation, useQuery } from "@tanstack/react-query";
import { ChevronLeft, ChevronRight, Dices, Download, ImagePlus, Repeat } from "lucide-react";
import { Fragment, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { useDateFormat } from "../../ui/format";
import { toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { Failure, Notice } from "../../ui/States";
import { api } from "../api/routes";
import type { Asset } from "../api/types";
import { Player, type Shown } from "./Preview";

export function Lightbox({
  files: given,
  start,
  onClose,
}: {
  files: Shown[];
  start: number;
  onClose: () => void;
}) {
  const t = useText();
  // New results must not shift the file that is being looked at.
  const [files] = useState(given);
  const [at, setAt] = useState(start);
  const file = files[at];
  const step = (by: number) => setAt((at + by + files.length) % files.length);
  if (!file) return null;
  return (
    <Dialog
      title={file.filename}
      size="full"
      onClose={onClose}
      onKeyDown={({ key, target }) => {
        if (!(target instanceof HTMLMediaElement) && /^Arrow(Left|Right)$/.test(key))
          step(key === "ArrowLeft" ? -1 : 1);
      }}
    >
      <div className="cf-lightbox">
        <div className="cf-stage">
          <Player key={at} file={file} />
          <div className="cf-steps dw-row" hidden={files.length < 2}>
            <IconButton
              icon={ChevronLeft}
              label={t("Previous", "上一个")}
              onClick={() => step(-1)}
            />
            <span className="dw-hint">
              {at + 1} / {files.length}
            </span>
            <IconButton icon={ChevronRight} label={t("Next", "下一个")} onClick={() => step(1)} />
          </div>
        </div>
        <About key={at} file={file} />
      </div>
    </Dialog>
  );
}

function About({ file }: { file: Shown }) {
  const t = useText();
  const { promptId, kind } = file;
  const query = useQuery({
    queryKey: ["assets", "one", promptId],
    queryFn: () => api.assets({ promptId }),
    enabled: !!promptId,
  });
  const asset = query.data?.assets[0];
  const name = file.name ?? asset?.media.find((media) => media.filename === file.filename)?.name;
  const act = useMutation({ mutationFn: (action: () => Promise<string>) => action() });

  const rerun = (vary: boolean) => async () => {
    await api.act({ action: "rerun", jobId: promptId, vary });
    return t(
      "It is queued. The result will appear among the assets.",
      "已加入队列，结果会出现在资产中。",
    );
  };
  const load = async () => {
    const index = (await api.loadArea()).slots.findIndex((slot) => slot?.kind === kind);
    await api.changeSlots({
      name,
      kind,
      source: "generated",
      index: index < 0 ? undefined : index,
    });
    return t("It is in the load area.", "已放入加载区。");
  };
  return (
    <div
      className="cf-about dw-stack"
      tabIndex={0}
      role="group"
      aria-label={t("About this file", "文件信息")}
    >
      <div className="cf-about-actions">
        <Button icon={Repeat} disabled={!promptId} onClick={() => act.mutate(rerun(false))}>
          {t("Run again", "再次运行")}
        </Button>
        <Button
          icon={Dices}
          disabled={!promptId}
          title={t("With new seeds", "使用新的种子")}
          onClick={() => act.mutate(rerun(true))}
        >
          {t("Vary", "生成变体")}
        </Button>
        <Button
          icon={ImagePlus}
          disabled={!name || kind === "other"}
          onClick={() => act.mutate(load)}
        >
          {t("Use as input", "用作输入")}
        </Button>
        <a className="dw-button" href={file.url} download={file.filename}>
          <Download />
          {t("Download", "下载")}
        </a>
      </div>
      <Failure error={act.error ?? query.error} />
      {act.data && <Notice tone="good">{act.data}</Notice>}
      {asset && <Facts asset={asset} />}
    </div>
  );
}

function Facts({ asset }: { asset: Asset }) {
  const [t, date] = [useText(), useDateFormat()];
  const {
    prompt,
    negative_prompt: negative,
    seed = asset.seeds[0]?.value,
    ...others
  } = asset.parameters;
  const facts = [
    [t("Prompt", "提示词"), prompt],
    [t("Negative prompt", "负面提示词"), negative],
    [t("Seed", "种子"), seed],
    [t("Workflow", "工作流"), asset.workflowName],
    [t("Made", "时间"), date(asset.ts)],
    ...Object.entries(others),
  ] as const;
  return (
    <dl className="cf-facts">
      {facts.map(
        ([label, value], at) =>
          toText(value) && (
            <Fragment key={at}>
              <dt data-long={at < 2}>{label}</dt>
              <dd data-long={at < 2}>{toText(value)}</dd>
            </Fragment>
          ),
      )}
    </dl>
  );
}
