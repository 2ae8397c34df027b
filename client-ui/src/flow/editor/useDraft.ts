import { useMutation } from "@tanstack/react-query";
import { useEffect, useMemo, useState } from "react";
import { useLatest } from "../../ui/hooks";
import { Refused } from "../../ui/http";
import { toJson } from "../../ui/json";
import { type Unsaved, useUnsaved } from "../../ui/Unsaved";
import { useApi } from "../api/routes";
import type { Saved } from "../api/types";
import { useHistory } from "./useHistory";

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
  const latest = useLatest(edit);

  useEffect(() => {
    if (!isBehind || isDirty) return;
    setBase(stored);
    latest.current(() => stored.template);
  }, [isBehind, isDirty, stored, latest]);

  useUnsaved(unsaved, isDirty, () => save.mutateAsync(undefined));

  return { ...history, base, stored, isDirty, isBehind, save };
}
