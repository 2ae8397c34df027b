import {
  ChevronDown,
  ChevronRight,
  Clock,
  FileText,
  LoaderCircle,
  Pilcrow,
  Play,
  Square,
  SquareTerminal,
} from "lucide-react";
import { useText } from "../../ui/language";
import type { Cell } from "../api/types";
import { COMMANDS } from "../commands/commands";
import { useCommands } from "../commands/context";
import { levelOf } from "../outline/folding";
import { useSession } from "../state/context";

function Runner({ cell: { id, cellType, status, execCount } }: { cell: Cell }) {
  const [t, session, { run }] = [useText(), useSession(), useCommands()];
  const command = status === "running" || status === "queued" ? "interrupt" : "run";
  const label = t(...COMMANDS[command].label);
  const onClick = () => {
    session.show({ selected: id, anchor: undefined });
    run(command);
  };
  return (
    <button
      type="button"
      className="nb-runner"
      tabIndex={-1}
      aria-label={label}
      title={label}
      onClick={onClick}
    >
      <span>
        {status === "running" ? (
          <LoaderCircle className="dw-spin" />
        ) : status === "queued" ? (
          <Clock />
        ) : cellType === "bash" ? (
          <SquareTerminal />
        ) : (
          `[${execCount ?? " "}]`
        )}
      </span>
      {command === "run" ? <Play /> : <Square />}
    </button>
  );
}

function Folder({ id, isFolded }: { id: string; isFolded: boolean }) {
  const [t, session] = [useText(), useSession()];
  const label = isFolded ? t("Unfold section", "展开本节") : t("Fold section", "折叠本节");
  const onClick = () => {
    const others = [...session.view.get().folded].filter((other) => other !== id);
    session.show({ folded: new Set(isFolded ? others : [...others, id]), selected: id });
  };
  return (
    <button type="button" aria-label={label} title={label} onClick={onClick}>
      {isFolded ? <ChevronRight /> : <ChevronDown />}
    </button>
  );
}

export function Gutter({ cell, hidden }: { cell: Cell; hidden: number }) {
  const t = useText();
  return (
    <div className="nb-gutter" draggable title={t("Drag to move", "拖动以移动")}>
      {cell.cellType === "code" || cell.cellType === "bash" ? (
        <Runner cell={cell} />
      ) : levelOf(cell) < Infinity ? (
        <Folder id={cell.id} isFolded={hidden > 0} />
      ) : (
        <span className="nb-kind">{cell.cellType === "raw" ? <FileText /> : <Pilcrow />}</span>
      )}
    </div>
  );
}
