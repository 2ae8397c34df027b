import { useState } from "react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { fieldsOf, toJson } from "../../ui/json";

const PAGE = 100;

export function JsonTree({ name, value }: { name?: string; value: unknown }) {
  const t = useText();
  const [isOpen, setOpen] = useState(name === undefined);
  const [shown, setShown] = useState(PAGE);
  const label = name !== undefined && <span className="nb-json-name">{name}: </span>;
  if (typeof value !== "object" || !value) {
    return (
      <div className="nb-json">
        {label}
        <span data-type={typeof value}>{toJson(value)}</span>
      </div>
    );
  }
  const entries = Object.entries(fieldsOf(value));
  return (
    <details
      className="nb-json"
      open={isOpen}
      onToggle={({ currentTarget }) => setOpen(currentTarget.open)}
    >
      <summary>
        {label}
        {Array.isArray(value) ? `[${entries.length}]` : `{${entries.length}}`}
      </summary>
      {isOpen &&
        entries
          .slice(0, shown)
          .map(([key, child]) => <JsonTree key={key} name={key} value={child} />)}
      {entries.length > shown && (
        <Button className="nb-more" onClick={() => setShown(shown + PAGE)}>
          {t("Show more", "显示更多")}
        </Button>
      )}
    </details>
  );
}
