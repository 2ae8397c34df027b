import { ChevronDown, ChevronRight, FileText } from "lucide-react";
import { useState } from "react";
import { formatBytes } from "../../ui/format";
import { useText } from "../../ui/language";
import type { PackEntry, PackListing } from "../api/types";

/** A larger pack starts with its directories folded. */
const MAX_UNFOLDED_FILES = 100;

export function FileTree({
  pack: { files, dirs },
  current,
  onOpen,
}: {
  pack: PackListing;
  current: string;
  onOpen: (path: string) => void;
}) {
  const t = useText();
  const [toggled, setToggled] = useState<Record<string, boolean>>({});
  const row = ({ path, size }: PackEntry) => (
    <li key={path}>
      <button type="button" aria-current={path === current} onClick={() => onOpen(path)}>
        <FileText />
        <span className="dw-grow dw-clip">{path.split("/").at(-1)}</span>
        <span className="dw-hint">{formatBytes(size)}</span>
      </button>
    </li>
  );
  return (
    <ul className="cf-tree" aria-label={t("Files", "文件")}>
      {files.filter(({ path }) => !path.includes("/")).map(row)}
      {dirs.map((name) => {
        const [inside, isOpen] = [
          files.filter(({ path }) => path.startsWith(`${name}/`)),
          toggled[`${name}/`] ?? files.length <= MAX_UNFOLDED_FILES,
        ];
        return (
          <li key={name}>
            <button
              type="button"
              aria-expanded={isOpen}
              onClick={() => setToggled({ ...toggled, [`${name}/`]: !isOpen })}
            >
              {isOpen ? <ChevronDown /> : <ChevronRight />}
              <span className="dw-grow dw-clip">{name}</span>
              <span className="dw-hint">{inside.length}</span>
            </button>
            {isOpen && <ul>{inside.map(row)}</ul>}
          </li>
        );
      })}
    </ul>
  );
}
