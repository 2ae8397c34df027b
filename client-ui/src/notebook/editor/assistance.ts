// Connects a code cell's editor to the kernel and the model.
import { type CompletionSource, autocompletion } from "@codemirror/autocomplete";
import type { Extension } from "@codemirror/state";
import { suggest } from "../api/ai";
import { toError } from "../api/routes";
import { chosenModel, hasGhostText } from "../state/preferences";
import type { Session } from "../state/session";
import { ghostText } from "./ghost";
import { kernelHelp } from "./help";

interface Completions {
  matches: string[];
  cursorStart: number;
  cursorEnd: number;
}

export function assistance(session: Session, notebook: string, cellId: string): Extension {
  const { routes } = session;
  const complete: CompletionSource = async ({ state, pos }) => {
    try {
      const body = { notebook, code: state.doc.toString(), cursorPos: pos };
      const { matches, cursorStart, cursorEnd } = await routes.post<Completions>("complete", body);
      const options = matches.map((label) => ({ label }));
      return { from: cursorStart, to: cursorEnd, options, validFor: /^[\w.]*$/ };
    } catch (error) {
      session.show({ error: toError(error) });
      return null;
    }
  };
  return [
    autocompletion({
      override: [complete],
      activateOnTyping: false,
      icons: false,
      interactionDelay: 0,
    }),
    kernelHelp(async (code, cursorPos) => {
      const body = { notebook, code, cursorPos };
      return (await routes.post<{ text?: string | null }>("inspect", body)).text ?? "";
    }),
    ghostText(async (prefix, suffix, signal) => {
      if (!hasGhostText.get()) return "";
      return suggest(routes, { notebook, cellId, prefix, suffix, ...chosenModel.get() }, signal);
    }),
  ];
}
