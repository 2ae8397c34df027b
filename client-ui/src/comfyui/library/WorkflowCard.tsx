import { BookOpen, Pencil, Play, Trash2 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Ask, type Choice } from "../../ui/Dialog";
import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Badge } from "../../ui/States";
import { api } from "../api/routes";
import type { Summary } from "../api/types";
import { useNavigation } from "../navigation";
import { useTagName } from "./tags";

const COPIED_SHOWN_MS = 1200;

export function WorkflowCard({ workflow, onDelete }: { workflow: Summary; onDelete: () => void }) {
  const [t, date, tagName, { view, open }] = [
    useText(),
    useDateFormat(),
    useTagName(),
    useNavigation(),
  ];
  const { id, name, description, tags } = workflow;
  const [isCopied, setCopied] = useState(false);
  const copy = async () => {
    await navigator.clipboard.writeText(name);
    setCopied(true);
    setTimeout(() => setCopied(false), COPIED_SHOWN_MS);
  };
  return (
    <article
      className="cf-card"
      aria-label={name}
      data-current={!!view && "id" in view && view.id === id}
    >
      <div className="dw-row dw-tight">
        {/* A page on plain HTTP has no clipboard. */}
        <button
          type="button"
          className="dw-heading dw-clip cf-name"
          title={t("Copy the name", "复制名称")}
          onClick={() => void copy().catch(() => undefined)}
        >
          {name}
        </button>
        {isCopied && <Badge tone="good">{t("Copied", "已复制")}</Badge>}
      </div>
      {description && <p className="dw-hint cf-excerpt">{description}</p>}
      <div className="dw-row dw-wrap cf-badges" hidden={!tags.length && !workflow.hasSkill}>
        {tags.map((tag) => (
          <Badge key={tag}>{tagName(tag)}</Badge>
        ))}
        <PackBadge has={workflow.hasSkill} required={workflow.requireSkill} />
      </div>
      <div className="dw-row cf-card-foot">
        <span className="dw-hint dw-grow dw-clip">{date(workflow.updatedAt)}</span>
        <IconButton icon={Trash2} label={t("Delete", "删除")} onClick={onDelete} />
        <IconButton
          icon={BookOpen}
          label={t("Skill pack", "技能包")}
          onClick={() => open({ kind: "pack", id })}
        />
        <IconButton
          icon={Pencil}
          label={t("Edit", "编辑")}
          onClick={() => open({ kind: "edit", id })}
        />
        <IconButton
          className="cf-card-open"
          icon={Play}
          label={t("Run…", "运行…")}
          onClick={() => open({ kind: "run", id })}
        />
      </div>
    </article>
  );
}

export function PackBadge({ has, required }: { has: boolean; required?: boolean }) {
  const t = useText();
  return (
    has && (
      <Badge tone="info">
        {required ? t("Skill pack · must read", "技能包 · 必读") : t("Skill pack", "技能包")}
      </Badge>
    )
  );
}

export function DeleteDialog({ workflow, onClose }: { workflow: Summary; onClose: () => void }) {
  const [t, { view, open }] = [useText(), useNavigation()];
  const choice = (label: string, withPack: boolean): Choice => ({
    label,
    look: "danger",
    run: () => {
      if (view && "id" in view && view.id === workflow.id) open(undefined, true);
      return api.remove(workflow.id, withPack);
    },
  });
  const choices = workflow.hasSkill
    ? [
        choice(t("Delete both", "一并删除"), true),
        choice(t("Workflow only", "仅删除工作流"), false),
      ]
    : [choice(t("Delete", "删除"), false)];
  return (
    <Ask
      title={t(`Delete ${workflow.name}?`, `删除“${workflow.name}”？`)}
      choices={choices}
      onClose={onClose}
    >
      <p>
        {t("You can bring it back from Deleted workflows.", "之后可以在“已删除的工作流”中恢复。")}
        {workflow.hasSkill &&
          t(" Its skill pack cannot be brought back.", "它的技能包删除后无法恢复。")}
      </p>
    </Ask>
  );
}
