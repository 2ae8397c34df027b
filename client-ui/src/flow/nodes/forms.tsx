// The plain form, with the choices that only the catalogue and the library know.

import { ExternalLink } from "lucide-react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { useCatalog, useEntries } from "../api/live";
import { type FormProps, SchemaForm } from "../forms/SchemaForm";
import { useOpen } from "../navigation";
import { put } from "../template/edit";

export function ToolForm({ schema, ...props }: FormProps) {
  const tools = useCatalog().data?.tools ?? [];
  const description = tools.find(({ name }) => name === props.value.name)?.description;
  const name = { enum: tools.map((tool) => tool.name), description };
  return <SchemaForm {...props} schema={put(schema, ["properties", "name"], name)} />;
}

export function ChildForm({ schema, value, onChange, ...props }: FormProps) {
  const [t, open] = [useText(), useOpen()];
  const entries = useEntries().data?.filter(({ published }) => published.length) ?? [];
  const revisionsOf = (id: unknown) =>
    entries.find((it) => it.id === id)?.published.map(({ revision }) => revision) ?? [];
  const child = entries.find(({ id }) => id === value.templateId);
  const withIds = put(schema, ["properties", "templateId"], { enum: entries.map(({ id }) => id) });
  return (
    <>
      <SchemaForm
        {...props}
        schema={put(withIds, ["properties", "revision"], { enum: revisionsOf(value.templateId) })}
        value={value}
        onChange={(next) =>
          onChange(
            next.templateId === value.templateId
              ? next
              : put(next, ["revision"], revisionsOf(next.templateId).at(-1)),
          )
        }
      />
      {child && (
        <Button icon={ExternalLink} onClick={() => open({ templateId: child.id })}>
          {t("Open that workflow", "打开该工作流")}
        </Button>
      )}
    </>
  );
}
