import { ArrowLeft } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { IconButton } from "../ui/Button";
import { useText } from "../ui/language";

interface BarProps {
  title: string;
  badges?: ReactNode;
  exit?: ReactNode;
  onBack?: () => void;
  children?: ReactNode;
}

export function Bar({ title, badges, exit, onBack, children }: BarProps) {
  const t = useText();
  const heading = useRef<HTMLHeadingElement>(null);
  // What had the focus went with the view before this one.
  useEffect(() => {
    if (document.activeElement === document.body) heading.current?.focus();
  }, []);
  return (
    <div className="fl-bar">
      <div className="dw-row fl-bar-name">
        {onBack && <IconButton icon={ArrowLeft} label={t("Back", "返回")} onClick={onBack} />}
        <h2 ref={heading} tabIndex={-1} className="dw-title dw-clip">
          {title}
        </h2>
        {badges}
      </div>
      <div className="dw-row dw-tight dw-wrap fl-bar-actions">{children}</div>
      {exit}
    </div>
  );
}
