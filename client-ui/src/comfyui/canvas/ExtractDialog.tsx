import { useMutation, useQuery } from "@tanstack/react-query";
import { Suspense, lazy, useId, useState } from "react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { count } from "../../ui/format";
import { useLanguage, useText } from "../../ui/language";
import { Failure, Loaded, Notes, Notice } from "../../ui/States";
import { type Mode, api } from "../api/routes";
import type { Analysed, Extracted } from "../api/types";
import { useNavigation } from "../navigation";
import { flowStyle } from "./flows";

const Drawing = lazy(() => import("./Drawing"));

type Saved = Pick<Extracted, "saved" | "warnings">;

export function useAnalysis(file: string) {
  return useQuery({ queryKey: ["analysis", file], queryFn: () => api.analyse(file), gcTime: 0 });
}

/** For a canvas that is saved in ComfyUI. */
export function ExtractDialog({ file, onClose }: { file: string; onClose: () => void }) {
  const [language, query] = [useLanguage(), useAnalysis(file)];
  if (query.data)
    return (
      <ChooseFlows
        analysed={query.data}
        extract={(mode) => api.extract(language, file, mode)}
        onClose={onClose}
      />
    );
  return (
    <Dialog title={file} onClose={onClose}>
      <Loaded query={query}>{() => null}</Loaded>
    </Dialog>
  );
}

interface ChooseFlowsProps {
  analysed: Analysed;
  extract: (mode: Mode) => Promise<Saved>;
  onClose: () => void;
}

export function ChooseFlows({
  analysed: { file, analysis, drawing },
  extract,
  onClose,
}: ChooseFlowsProps) {
  const [t, group] = [useText(), useId()];
  const [mode, setMode] = useState<Mode>(
    analysis.ok && analysis.mode === "multi" ? "split" : "all",
  );
  const saving = useMutation({ mutationFn: extract });
  const title = t(`Extract ${file}`, `提取 ${file}`);
  if (saving.data) return <SavedDialog {...saving.data} onClose={onClose} />;
  if (!analysis.ok) {
    return (
      <Dialog title={title} onClose={onClose}>
        <Notice tone="danger">{analysis.error}</Notice>
      </Dialog>
    );
  }
  const { components: flows, bypassedCount, isolated } = analysis;
  const modes: [Mode, string, string][] = [
    [
      "all",
      t("All together", "整体"),
      t("One workflow that runs every flow.", "保存为一个工作流，运行全部流程。"),
    ],
    [
      "split",
      t("Each by itself", "按分量拆分"),
      t("One workflow for each flow.", "每个流程各保存为一个工作流。"),
    ],
    [
      "main",
      t("The main flow", "仅主流程"),
      t("Only flow 1, the largest.", "只保存最大的流程 1。"),
    ],
  ];
  const footer = (
    <>
      <Button onClick={onClose}>{t("Cancel", "取消")}</Button>
      <Button look="primary" busy={saving.isPending} onClick={() => saving.mutate(mode)}>
        {t("Extract", "提取")}
      </Button>
    </>
  );
  return (
    <Dialog title={title} size="large" footer={footer} onClose={onClose}>
      <Suspense fallback={<div className="cf-drawing" />}>
        {drawing && <Drawing drawing={drawing} only={mode === "main" ? 1 : undefined} />}
      </Suspense>
      <p className="dw-hint">
        {t(
          `${count(flows.length, "flow")} · ${count(bypassedCount, "bypassed node")} · ${count(isolated.length, "unwired node")}`,
          `${flows.length} 个流程 · ${bypassedCount} 个已绕过节点 · ${isolated.length} 个孤立节点`,
        )}
      </p>
      <ul className="cf-flows">
        {flows.map(({ index, size, groups }) => (
          <li key={index} className="cf-flow" style={flowStyle(index)}>
            <strong>{t(`Flow ${index}`, `流程 ${index}`)}</strong>
            <span className="dw-hint dw-clip">
              {[t(count(size, "node"), `${size} 个节点`), ...groups].join(" · ")}
            </span>
          </li>
        ))}
      </ul>
      <div className="cf-modes" role="radiogroup" aria-label={t("What to save", "保存方式")}>
        {modes.map(([value, label, about]) => (
          <label key={value} className="dw-check">
            <input
              type="radio"
              name={group}
              checked={mode === value}
              onChange={() => setMode(value)}
            />
            <span>
              <strong>{label}</strong>
              <span className="dw-hint">{about}</span>
            </span>
          </label>
        ))}
      </div>
      <Failure error={saving.error} />
    </Dialog>
  );
}

export function SavedDialog({ saved, warnings, onClose }: Saved & { onClose: () => void }) {
  const [t, { open }] = [useText(), useNavigation()];
  const done = () => {
    onClose();
    if (saved[0]) open({ kind: "run", id: saved[0].id });
  };
  const footer = (
    <Button look="primary" onClick={done}>
      {t("Done", "完成")}
    </Button>
  );
  return (
    <Dialog
      title={t("Saved to the library", "已保存到工作流库")}
      size="medium"
      footer={footer}
      onClose={onClose}
    >
      <Notes tone="good" lines={saved.map(({ name }) => name)} />
      <Notes lines={warnings} />
    </Dialog>
  );
}
