import { type RootProps, createRoots } from "../ui/roots";
import { ConversationContext } from "./api/routes";
import css from "./flow.css?inline";

const roots = createRoots("dsh-flow.lang", css);

export const { SettingsRoot } = roots;

export function Root({ conversation, children, ...props }: RootProps) {
  return (
    <roots.Root {...props}>
      <ConversationContext.Provider value={conversation}>{children}</ConversationContext.Provider>
    </roots.Root>
  );
}
