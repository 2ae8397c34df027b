import { useLayoutEffect, useSyncExternalStore } from "react";
import { storedIn, useStore } from "../ui/store";

const system = matchMedia("(prefers-color-scheme: dark)");
const chosen = storedIn<string | undefined>("dsh-wasm.theme", (text) => text ?? undefined, String);

function subscribe(listener: () => void) {
  system.addEventListener("change", listener);
  return () => system.removeEventListener("change", listener);
}

/** Whether it is dark, and how to switch. Switching back to the system's theme follows the system again. */
export function useTheme(): [boolean, () => void] {
  const [choice, isSystemDark] = [
    useStore(chosen),
    useSyncExternalStore(subscribe, () => system.matches),
  ];
  const isDark = choice ? choice === "dark" : isSystemDark;
  useLayoutEffect(() => void document.body.toggleAttribute("data-ds-dark-theme", isDark), [isDark]);
  return [
    isDark,
    () => chosen.set(isDark === isSystemDark ? (isDark ? "light" : "dark") : undefined),
  ];
}
