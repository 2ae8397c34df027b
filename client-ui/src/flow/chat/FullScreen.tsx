import { X } from "lucide-react";
import { useEffect, useRef } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import type { Place } from "../navigation";
import Studio from "../Studio";

interface FullScreenProps {
  isOpen: boolean;
  wanted?: Place;
  onClose: () => void;
}

export default function FullScreen({ isOpen, wanted, onClose }: FullScreenProps) {
  const t = useText();
  const screen = useRef<HTMLDivElement>(null);
  useEffect(() => {
    if (!isOpen) return;
    const opener = document.activeElement;
    screen.current?.focus();
    return () => {
      if (opener instanceof HTMLElement) opener.focus();
    };
  }, [isOpen]);
  /** At each end, so that Tab does not reach the page below. */
  const guard = (at: number) => (
    <span
      tabIndex={0}
      onFocus={() =>
        [...(screen.current?.querySelectorAll<HTMLElement>("button:enabled, summary") ?? [])]
          .filter((it) => it.offsetParent)
          .at(at)
          ?.focus()
      }
    />
  );
  return (
    <div hidden={!isOpen}>
      {guard(-1)}
      <div
        ref={screen}
        className="fl-screen"
        role="dialog"
        aria-modal
        aria-label={t("Workflow studio", "工作流工作室")}
        tabIndex={-1}
      >
        <Studio
          wanted={wanted}
          exit={
            <IconButton icon={X} label={t("Close the studio", "关闭工作室")} onClick={onClose} />
          }
        />
      </div>
      {guard(0)}
    </div>
  );
}
