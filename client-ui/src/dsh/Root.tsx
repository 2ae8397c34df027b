import { type ReactNode, useSyncExternalStore } from "react";
import type { Language, Text } from "../ui/language";
import { Surface } from "../ui/Surface";
import css from "./dsh.css?inline";

function pageLanguage(): Language {
  return document.documentElement.lang.startsWith("zh") ? "zh" : "en";
}

/** For the labels that DSH draws itself. */
export const pageText: Text = (english, chinese) => (pageLanguage() === "zh" ? chinese : english);

function onLanguage(listener: () => void) {
  const observer = new MutationObserver(listener);
  observer.observe(document.documentElement, { attributeFilter: ["lang"] });
  return () => observer.disconnect();
}

export function Root({
  className = "dw-in-dsh",
  children,
}: {
  className?: string;
  children: ReactNode;
}) {
  return (
    <Surface
      language={useSyncExternalStore(onLanguage, pageLanguage)}
      css={css}
      className={className}
    >
      {children}
    </Surface>
  );
}
