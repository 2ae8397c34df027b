import type { ReactNode } from "react";
import type { SlotProps } from "../contract";
import { Chips } from "./Field";
import { storedLanguage, useLanguage, useText } from "./language";
import { useStore } from "./store";
import { Surface } from "./Surface";

export interface RootProps extends SlotProps {
  className?: string;
  children: ReactNode;
}

/** The roots of a plugin's parts. Where the page names no language, they use the one stored under `languageKey`. */
export function createRoots(languageKey: string, css: string) {
  const ownLanguage = storedLanguage(languageKey);

  function Root({ language, className, children }: RootProps) {
    const own = useStore(ownLanguage);
    return (
      <Surface language={language ?? own} css={css} className={className}>
        {children}
      </Surface>
    );
  }

  function LanguageChoice() {
    const [t, language] = [useText(), useLanguage()];
    return (
      <Chips
        label={t("Language", "语言")}
        options={[
          ["en", "English"],
          ["zh", "中文"],
        ]}
        value={language}
        onChange={ownLanguage.set}
      />
    );
  }

  function SettingsRoot({ language, children }: SlotProps & { children: ReactNode }) {
    return (
      <Root language={language}>
        <div className="dw-stack">
          {!language && <LanguageChoice />}
          {children}
        </div>
      </Root>
    );
  }

  return { Root, SettingsRoot };
}
