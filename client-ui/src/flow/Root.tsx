import type { ReactNode } from "react";
import type { SlotProps } from "../contract";
import { storedLanguage } from "../ui/language";
import { useStore } from "../ui/store";
import { Surface } from "../ui/Surface";
import { ConversationContext } from "./api/routes";
import css from "./flow.css?inline";

export const ownLanguage = storedLanguage("dsh-flow.lang");

interface RootProps extends SlotProps {
  className?: string;
  children: ReactNode;
}

export function Root({ language, conversation, className, children }: RootProps) {
  const own = useStore(ownLanguage);
  return (
    <Surface language={language ?? own} css={css} className={className}>
      <ConversationContext.Provider value={conversation}>{children}</ConversationContext.Provider>
    </Surface>
  );
}
