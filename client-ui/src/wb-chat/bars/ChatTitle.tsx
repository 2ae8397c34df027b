import { ChevronDown, SquarePen } from "lucide-react";
import { Button, IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";

interface ChatTitleProps {
  title: string;
  newLabel: string;
  disabled: boolean;
  onPick: () => void;
  onNew: () => void;
}

export function ChatTitle({ title, newLabel, disabled, onPick, onNew }: ChatTitleProps) {
  const t = useText();
  return (
    <div className="wb-title dw-row">
      <Button
        className="wb-opener"
        aria-label={t(`Conversations: ${title}`, `对话：${title}`)}
        aria-haspopup="dialog"
        disabled={disabled}
        onClick={onPick}
      >
        <span className="dw-clip">{title}</span>
        <ChevronDown />
      </Button>
      <IconButton icon={SquarePen} label={newLabel} disabled={disabled} onClick={onNew} />
    </div>
  );
}
