// Asks the model about one cell.
import { useEffect, useRef, useState } from "react";
import { streamAnswer } from "../api/ai";
import { toError } from "../api/routes";
import { useSession } from "../state/context";
import { chosenModel } from "../state/preferences";

export type Mode = "rewrite" | "fix" | "explain";

export interface Proposal {
  mode: Mode;
  /** What has come so far. */
  text: string;
  isStreaming?: boolean;
  /** Only from an answer that the model finished. */
  edit?: { before: string; after: string; version: number };
  error?: Error;
}

export function useProposal(notebook: string, cellId: string) {
  const session = useSession();
  const [proposal, setProposal] = useState<Proposal>();
  const asking = useRef<AbortController>();
  useEffect(() => () => asking.current?.abort(), []);

  function cancel() {
    asking.current?.abort();
    setProposal(undefined);
  }

  async function ask(mode: Mode, instruction: string) {
    asking.current?.abort();
    const { signal } = (asking.current = new AbortController());
    setProposal({ mode, text: "", isStreaming: true });
    await session.drafts.flush();
    const cell = session.drafts.of(cellId)?.base ?? session.cells.find(({ id }) => id === cellId);
    if (!cell) {
      cancel();
      return;
    }
    const { source: before, version } = cell;
    const range = session.editors.get(cellId)?.state.selection.main;
    const part = mode === "rewrite" && range && !range.empty ? range : undefined;
    const body = {
      notebook,
      cellId,
      mode: part ? "rewrite-selection" : mode,
      code: before,
      selection: part && before.slice(part.from, part.to),
      instruction: instruction || undefined,
      ...chosenModel.get(),
    };
    try {
      const text = await streamAnswer(session.routes, body, signal, (delta) =>
        setProposal((old) => old && { ...old, text: old.text + delta }),
      );
      const after = part ? before.slice(0, part.from) + text + before.slice(part.to) : text;
      const edit = mode !== "explain" && text ? { before, after, version } : undefined;
      if (!signal.aborted) setProposal({ mode, text, edit });
    } catch (error) {
      if (!signal.aborted) setProposal({ mode, text: "", error: toError(error) });
    }
  }

  return { proposal, ask: (mode: Mode, text: string) => void ask(mode, text.trim()), cancel };
}
