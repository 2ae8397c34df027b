import { useState } from "react";
import type { Edit } from "../template/edit";
import type { Template } from "../template/read";

const MAX_STEPS = 200;

interface History {
  past: Template[];
  template: Template;
  future: Template[];
  /** The field that made the last edit. All that is typed into it in a row is one step. */
  field?: Element;
}

export function useHistory(initial: Template) {
  const [history, setHistory] = useState<History>({ past: [], template: initial, future: [] });
  const { past, template, future } = history;
  const edit: Edit = (change) => {
    const field = document.activeElement?.closest("input, textarea") ?? undefined;
    setHistory((now) => {
      const template = change(now.template);
      if (template === now.template) return now;
      const past =
        field && field === now.field ? now.past : [...now.past, now.template].slice(-MAX_STEPS);
      return { past, template, future: [], field };
    });
  };
  const [before, after] = [past.at(-1), future[0]];
  return {
    template,
    edit,
    undo:
      before &&
      (() =>
        setHistory({ past: past.slice(0, -1), template: before, future: [template, ...future] })),
    redo:
      after &&
      (() => setHistory({ past: [...past, template], template: after, future: future.slice(1) })),
  };
}
