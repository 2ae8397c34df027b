// Writes into a conversation's composer.
import type { Context } from "./host";

type Insert = (text: string, span: { start: number; end: number; draftRev: number }) => boolean;

interface Composer {
  state: { getSnapshot: () => { draft: string; draftRev: number } };
  /** Where a newer host counts positions: in this text a reference is one character. */
  projection?: { detectText: string };
  actions: { insertText?: Insert };
  insertText: Insert;
}

/** It inserts, since setting the whole draft would flatten the references in it. */
export function appendToDraft(ctx: Context, conversation: string, text: string) {
  const sessions = ctx.get("sessions") as { scope: (id: string) => unknown } | undefined;
  const scope = sessions?.scope(conversation);
  if (!scope) throw new Error("DSH's session service does not know this conversation.");
  const service = ctx.get("conversation") as
    { input?: { for: (scope: unknown) => Composer } } | undefined;
  const composer = service?.input?.for(scope);
  if (!composer) throw new Error("DSH's conversation service has no composer.");

  const { draft, draftRev } = composer.state.getSnapshot();
  const end = (composer.projection?.detectText ?? draft).length;
  const [added, span] = [draft ? `\n\n${text}` : text, { start: end, end, draftRev }];
  if (!(composer.actions.insertText?.(added, span) ?? composer.insertText(added, span)))
    throw new Error("DSH's composer did not take the text. Try again once it has sent.");
}
