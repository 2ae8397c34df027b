import { useText } from "../../ui/language";
import { Badge } from "../../ui/States";
import { useEditing } from "../editor/context";
import { listAt, textAt } from "../template/read";

/** What is listed beside what the compiler says is needed. */
export function Requirements() {
  const [t, { template, requires }] = [useText(), useEditing()];
  const keyed = (list: unknown[]) =>
    new Map(list.map((it) => [`${textAt(it, "kind")} ${textAt(it, "uses")}`, it]));
  const [listed, needed] = [keyed(listAt(template, "spec", "requires")), keyed(requires)];
  const all = [...new Map([...needed, ...listed])];
  if (!all.length)
    return <p className="dw-hint">{t("It needs nothing from outside.", "不需要任何外部依赖。")}</p>;
  return (
    <ul className="dw-list fl-list">
      {all.map(([key, it]) => (
        <li key={key} className="fl-item">
          <span className="dw-mono dw-grow">{textAt(it, "uses")}</span>
          {!listed.has(key) ? (
            <Badge tone="danger">{t("Not listed", "未声明")}</Badge>
          ) : !needed.has(key) ? (
            <Badge tone="warning">{t("Not needed", "未使用")}</Badge>
          ) : (
            <Badge>{textAt(it, "kind")}</Badge>
          )}
        </li>
      ))}
    </ul>
  );
}
