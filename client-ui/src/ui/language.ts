import { createContext, useContext } from "react";
import { type Store, storedIn } from "./store";

export type Language = "en" | "zh";

export const LanguageContext = createContext<Language>("en");

export function useLanguage(): Language {
  return useContext(LanguageContext);
}

/** Each text stands where it is used, in both languages. */
export type Text = (english: string, chinese: string) => string;

export function useText(): Text {
  const language = useLanguage();
  return (english, chinese) => (language === "zh" ? chinese : english);
}

/** A choice of language that starts as the browser's. */
export function storedLanguage(key: string): Store<Language> {
  const read = (text: string | null) =>
    (text ?? navigator.language).startsWith("zh") ? "zh" : "en";
  return storedIn<Language>(key, read, String);
}
