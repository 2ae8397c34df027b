import { useMutation } from "@tanstack/react-query";
import { type MutableRefObject, useEffect, useMemo, useState } from "react";
import { useLatest } from "../../ui/hooks";
import { Refused } from "../../ui/http";
import { toJson } from "../../ui/json";
import { useApi } from "../api/routes";
import type { Saved } from "../api/types";
import { useHistory } from "./useHistory";

/** Holds the way to save, while there is anything to save. */
export type Unsaved = MutableRefObject<(() => Promise<unknown>) | undefined>;
export type Draft = ReturnType<typeof useDraft>;

export function isConflict(error: unknown): boolean {
  return error instanceof Refused && error.code === "REVISION_CONFLICT";
}

/** The template that is being edited. Without changes of its own, it follows the `stored` one. */
export function useDraft(stored: Saved, unsaved: Unsaved) {
  const api = useApi();
  const [base, setBase] = useState(stored);
  const history = useHistory(stored.template);
  const { template, edit } = history;
  const isDirty = useMemo(
    () => template !== base.template && toJson(template) !== toJson(base.template),
    [template, base],
  );

  const save = useMutation({
    async mutationFn(over?: Saved) {
      const saved = { ...(await api.update(over ?? base, template)), template };
      setBase(saved);
      return saved;
    },
  });
  const isBehind = stored.revision > base.revision && !save.isPending;
  const latest = useLatest({ edit, save: () => save.mutateAsync(undefined) });

  useEffect(() => {
    if (!isBehind || isDirty) return;
    setBase(stored);
    latest.current.edit(() => stored.template);
  }, [isBehind, isDirty, stored, latest]);

  useEffect(() => {
    if (!isDirty) return;
    const warn = (event: Event) => event.preventDefault();
    unsaved.current = () => latest.current.save();
    addEventListener("beforeunload", warn);
    return () => {
      unsaved.current = undefined;
      removeEventListener("beforeunload", warn);
    };
  }, [isDirty, unsaved, latest]);

  return { ...history, base, stored, isDirty, isBehind, save };
}
