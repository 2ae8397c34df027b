import { Eye } from "lucide-react";
import { Button, IconButton } from "../../ui/Button";
import { formatBytes, useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Badge } from "../../ui/States";
import type { ListedCanvas } from "../api/types";
import { useNavigation } from "../navigation";

export function CanvasRow({ canvas, onExtract }: { canvas: ListedCanvas; onExtract: () => void }) {
  const [t, date, { view, open }] = [useText(), useDateFormat(), useNavigation()];
  const { name, size, modified, derived } = canvas;
  const facts = [size != null && formatBytes(size), modified != null && date(modified * 1000)];
  return (
    <article
      className="cf-card"
      aria-label={name}
      data-current={view?.kind === "canvas" && view.file === name}
    >
      <div className="dw-row dw-tight">
        <span className="dw-heading dw-clip" title={name}>
          {name}
        </span>
        {derived.length ? (
          <Badge tone="good">{t(`Extracted ${derived.length}`, `已提取 ${derived.length}`)}</Badge>
        ) : (
          <Badge>{t("Not extracted", "未提取")}</Badge>
        )}
      </div>
      <div className="dw-row cf-card-foot">
        <span className="dw-hint dw-grow dw-clip">{facts.filter(Boolean).join(" · ")}</span>
        <IconButton
          className="cf-card-open"
          icon={Eye}
          label={t("View", "查看")}
          onClick={() => open({ kind: "canvas", file: name })}
        />
        <Button look="quiet" onClick={onExtract}>
          {t("Extract", "提取")}
        </Button>
      </div>
    </article>
  );
}
