import type { ReactNode } from "react";
import { Button } from "../../ui/Button";
import { Check } from "../../ui/Field";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { Badge } from "../../ui/States";

interface ChecklistProps<K> {
  items: { key: K; name: string; parameters: number; badge: ReactNode; warnings?: string[] }[];
  chosen: K[];
  onChange: (chosen: K[]) => void;
}

export function Checklist<K extends string | number>({
  items,
  chosen,
  onChange,
}: ChecklistProps<K>) {
  const [t, isChosen] = [useText(), new Set(chosen)];
  return (
    <>
      <div className="dw-row">
        <Button onClick={() => onChange(items.map(({ key }) => key))}>
          {t("Select all", "全选")}
        </Button>
        <Button onClick={() => onChange([])}>{t("Select none", "全不选")}</Button>
      </div>
      <ul className="dw-list cf-list cf-checklist">
        {items.map(({ key, name, parameters, badge, warnings = [] }) => (
          <li key={key}>
            <Check
              checked={isChosen.has(key)}
              onChange={(checked) =>
                onChange(checked ? [...chosen, key] : chosen.filter((other) => other !== key))
              }
            >
              <span className="dw-grow dw-clip">{name}</span>
              {badge}
              <Badge>{t(count(parameters, "parameter"), `${parameters} 个参数`)}</Badge>
            </Check>
            {warnings.length > 0 && <p className="dw-problem">{warnings.join("\n")}</p>}
          </li>
        ))}
      </ul>
    </>
  );
}
