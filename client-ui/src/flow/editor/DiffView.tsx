import { useQuery } from "@tanstack/react-query";
import { useText } from "../../ui/language";
import { Badge, Loaded } from "../../ui/States";
import { useApi } from "../api/routes";
import type { Diff } from "../api/types";
import type { Template } from "../template/read";

interface DiffViewProps {
  id: string;
  template: Template;
  /** A published one, in place of the stored draft. */
  revision?: number;
}

/** What `template` changes. */
export function DiffView({ id, template, revision }: DiffViewProps) {
  const api = useApi();
  const diff = useQuery({
    queryKey: ["diff", id, revision, template],
    queryFn: () => api.diff(id, template, revision),
    gcTime: 0,
  });
  return <Loaded query={diff}>{(diff) => <Changes diff={diff} />}</Loaded>;
}

function Changes({ diff }: { diff: Diff }) {
  const t = useText();
  if (!diff.semanticChanged && !diff.layoutChanged)
    return <p className="dw-hint">{t("There is no difference.", "没有差异。")}</p>;
  const others = [...diff.others, ...(diff.layoutChanged ? [t("layout", "布局")] : [])];
  const parts = [
    [t("Nodes", "节点"), diff.nodes],
    [t("Edges", "连线"), diff.edges],
    [t("Requirements", "依赖"), diff.requires],
    [t("Workflow", "工作流"), { added: [], removed: [], changed: others }],
  ] as const;
  const ways = [
    ["added", "good", t("Added", "新增")],
    ["removed", "danger", t("Removed", "删除")],
    ["changed", "info", t("Changed", "修改")],
  ] as const;
  return (
    <ul className="dw-list fl-list fl-diff" aria-label={t("Differences", "差异")} tabIndex={0}>
      {parts.flatMap(([part, changes]) =>
        ways
          .filter(([way]) => changes[way].length)
          .map(([way, tone, label]) => (
            <li key={`${part} ${way}`}>
              <div className="dw-row">
                <span className="dw-heading dw-grow">{part}</span>
                <Badge tone={tone}>{label}</Badge>
              </div>
              <p className="dw-mono">{changes[way].join(", ")}</p>
            </li>
          )),
      )}
    </ul>
  );
}
