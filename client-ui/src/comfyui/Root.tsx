import type { ReactNode } from "react";
import type { SlotProps } from "../contract";
import { storedLanguage } from "../ui/language";
import { useStore } from "../ui/store";
import { Surface } from "../ui/Surface";
import css from "./comfyui.css?inline";

export const ownLanguage = storedLanguage("dsh-comfyui.lang");

export function Root({
  language,
  className,
  children,
}: SlotProps & { className?: string; children: ReactNode }) {
  const own = useStore(ownLanguage);
  return (
    <Surface language={language ?? own} css={css} className={className}>
      {children}
    </Surface>
  );
}
