import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { type KeyboardEvent, useEffect, useState } from "react";
import { Button } from "../../ui/Button";
import { useSettled } from "../../ui/hooks";
import { useText } from "../../ui/language";
import { Boundary, Failure, Notice } from "../../ui/States";
import { useApi } from "../api/routes";
import type { Listing, Saved } from "../api/types";
import { NodeInspector } from "../inspector/NodeInspector";
import { WorkflowInspector } from "../inspector/WorkflowInspector";
import { stepsOf } from "../template/read";
import { ConflictDialog } from "./ConflictDialog";
import { EditingContext } from "./context";
import { EditorBar } from "./EditorBar";
import type { OpenedProps } from "./OpenedEditor";
import { isConflict, useDraft } from "./useDraft";
import { Workbench } from "./Workbench";

export function Editor({
  stored,
  catalog,
  nodeId,
  unsaved,
  exit,
  onRenamed,
}: OpenedProps & { stored: Saved; catalog: Listing }) {
  const [t, api, draft] = [useText(), useApi(), useDraft(stored, unsaved)];
  const { template, edit, save } = draft;
  const [selected, select] = useState(nodeId);
  const [isResolving, setResolving] = useState(false);
  useEffect(() => select(nodeId), [nodeId]);
  useEffect(() => {
    if (isConflict(save.error)) setResolving(true);
  }, [save.error]);

  const settled = useSettled(template, 250);
  const validation = useQuery({
    queryKey: ["validation", api.sid, settled],
    queryFn: () => api.validate(settled),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
  const { diagnostics = [], requires = [] } = validation.data ?? {};
  const isChecked = settled === template && validation.isSuccess && !validation.isPlaceholderData;
  const step = stepsOf(template).find(({ key }) => key === selected);

  const onKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const target = event.target as HTMLElement;
    if (!(event.ctrlKey || event.metaKey) || !event.currentTarget.contains(target)) return;
    const history = target.matches("input, textarea")
      ? {}
      : { z: event.shiftKey ? draft.redo : draft.undo, y: draft.redo };
    const keys: Record<string, (() => unknown) | undefined> = {
      ...history,
      s: () => save.isPending || save.mutate(undefined),
    };
    const action = keys[event.key.toLowerCase()];
    if (action) event.preventDefault();
    action?.();
  };

  return (
    <EditingContext.Provider
      value={{ template, catalog, diagnostics, requires, isChecked, edit, select }}
    >
      <div className="dw-column" onKeyDown={onKeyDown}>
        <EditorBar draft={draft} exit={exit} />
        <div className="fl-banner">
          {draft.isBehind && draft.isDirty && (
            <Notice
              tone="warning"
              action={<Button onClick={() => setResolving(true)}>{t("Compare", "比较")}</Button>}
            >
              {t("This draft has been changed elsewhere.", "此草稿已在别处被修改。")}
            </Notice>
          )}
          <Failure error={isConflict(save.error) ? null : save.error} />
          <Failure error={validation.error} retry={validation.refetch} />
        </div>
        <div className="fl-body">
          <Boundary>
            <Workbench draft={draft} step={step} />
          </Boundary>
          <aside key={step?.index} className="fl-side" aria-label={t("Inspector", "检查器")}>
            <Boundary>{step ? <NodeInspector step={step} /> : <WorkflowInspector />}</Boundary>
          </aside>
        </div>
      </div>
      {isResolving && (
        <ConflictDialog draft={draft} onRenamed={onRenamed} onClose={() => setResolving(false)} />
      )}
    </EditingContext.Provider>
  );
}
