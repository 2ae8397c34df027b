// Keeps work that is not saved from being lost when its view or the page is left.

import { type MutableRefObject, type ReactNode, useEffect } from "react";
import { Ask } from "./Dialog";
import { useLatest } from "./hooks";
import { useText } from "./language";

/** Holds the way to save, while there is anything to save. */
export type Unsaved = MutableRefObject<(() => Promise<unknown>) | undefined>;

export function useUnsaved(unsaved: Unsaved, isDirty: boolean, save: () => Promise<unknown>) {
  const latest = useLatest(save);
  useEffect(() => {
    if (!isDirty) return;
    const warn = (event: Event) => event.preventDefault();
    unsaved.current = () => latest.current();
    addEventListener("beforeunload", warn);
    return () => {
      unsaved.current = undefined;
      removeEventListener("beforeunload", warn);
    };
  }, [isDirty, unsaved, latest]);
}

interface AskToSaveProps {
  unsaved: Unsaved;
  /** Runs once the work is saved or given up. */
  onLeave: () => void;
  onClose: () => void;
  children: ReactNode;
}

export function AskToSave({ unsaved, onLeave, onClose, children }: AskToSaveProps) {
  const t = useText();
  return (
    <Ask
      title={t("Save your changes?", "保存修改？")}
      onClose={onClose}
      choices={[
        { label: t("Discard", "放弃"), look: "danger", run: onLeave },
        { label: t("Save", "保存"), look: "primary", run: () => unsaved.current?.().then(onLeave) },
      ]}
    >
      <p>{children}</p>
    </Ask>
  );
}
