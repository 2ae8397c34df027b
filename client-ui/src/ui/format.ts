import { useLanguage } from "./language";

export function formatBytes(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1 << 20
    ? `${(bytes / 1024).toFixed(1)} KB`
    : `${(bytes / (1 << 20)).toFixed(1)} MB`;
}

export function formatDuration(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${(milliseconds / 1000).toFixed(1)} s`;
  return `${Math.floor(seconds / 60)} min ${seconds % 60} s`;
}

/** Such as `1 file` and `2 files`. */
export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

const STYLE = { dateStyle: "medium", timeStyle: "short" } as const;
const DATES = {
  en: new Intl.DateTimeFormat("en", STYLE),
  zh: new Intl.DateTimeFormat("zh", STYLE),
};

/** Takes milliseconds or ISO 8601. What is no date gives no text. */
export function useDateFormat(): (time: number | string) => string {
  const format = DATES[useLanguage()];
  return (time) => (Number.isNaN(new Date(time).getTime()) ? "" : format.format(new Date(time)));
}
