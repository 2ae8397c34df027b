import { Ellipsis } from "lucide-react";
import { memo } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import type { Cell } from "../api/types";
import { useCommands } from "../commands/context";
import { CommandButton, CommandItems, Divider, Dropdown } from "../commands/controls";

const CONVERSIONS = {
  code: "toCode",
  markdown: "toMarkdown",
  bash: "toShell",
  raw: "toRaw",
} as const;

export const CellTools = memo(function CellTools({ cellType }: Pick<Cell, "cellType">) {
  const [t, { hasChat }] = [useText(), useCommands()];
  return (
    <div className="nb-cell-tools">
      <CommandButton id="ai" />
      {hasChat && <CommandButton id="sendToChat" />}
      <CommandButton id="moveUp" />
      <CommandButton id="moveDown" />
      <CommandButton id="delete" />
      <Dropdown button={<IconButton icon={Ellipsis} label={t("Cell actions", "单元格操作")} />}>
        <CommandItems ids={["insertAbove", "insertBelow", "cut", "copy", "paste"]} />
        <Divider />
        <CommandItems
          ids={Object.values(CONVERSIONS).filter((id) => id !== CONVERSIONS[cellType])}
        />
        <Divider />
        <CommandItems ids={["split", "merge", "clear", "history"]} />
      </Dropdown>
    </div>
  );
});
