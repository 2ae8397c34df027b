// A form for any plugin's settings, made from their schema.

import { useMutation, useQuery } from "@tanstack/react-query";
import { Plus, X } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Button, IconButton } from "./Button";
import { Check, type ControlProps, Field, Input, Select, TextArea } from "./Field";
import { request } from "./http";
import { toJson, toText } from "./json";
import { useText } from "./language";
import { Failure, Loaded, Notice } from "./States";
import { queries } from "./Surface";

interface Property {
  type?: unknown;
  description?: string;
  enum?: unknown[];
  items?: Property;
}

export type Config = Record<string, unknown> & {
  schema: { properties?: Record<string, Property> };
};

/** What a setting without a default starts from. */
const EMPTY: Record<string, unknown> = { array: [], object: {} };

/** A setting's label and hint, in place of its key and the schema's description. */
export type SettingTexts = Record<string, [label: string, hint?: ReactNode]>;

interface SettingsFormProps {
  /** The plugin's `config` route. */
  url: string;
  /** In the order in which they are shown. `set` puts a value into the form. */
  texts?: (config: Config, set: (key: string, value: unknown) => void) => SettingTexts;
  /** How many come before the fold. By default all do. */
  usual?: number;
  actions?: ReactNode;
}

export function SettingsForm({ url, texts, usual = Infinity, actions }: SettingsFormProps) {
  const t = useText();
  const query = useQuery({
    queryKey: ["config", url],
    queryFn: () => request<Config>(`${url}?schema`),
  });
  const [patch, setPatch] = useState<Record<string, unknown>>({});
  const save = useMutation({
    mutationFn: () => request(url, { patch }),
    onSuccess: async () => {
      void queries.invalidateQueries();
      await query.refetch();
      setPatch({});
      // Other bundles show grants and health, which follow the settings.
      dispatchEvent(new Event(SETTINGS_SAVED));
    },
  });
  const set = (key: string, value: unknown) => {
    setPatch({ ...patch, [key]: value });
    save.reset();
  };

  const form = (config: Config) => {
    const [properties, known] = [config.schema.properties ?? {}, texts?.(config, set) ?? {}];
    const keys = [...new Set([...Object.keys(known), ...Object.keys(properties)])];
    const fields = keys.map((key) => {
      const [property = {}, [label, hint] = [key]] = [properties[key], known[key]];
      return (
        <Field
          key={key}
          label={label}
          hint={hint ?? property.description}
          wide={property.type !== "integer"}
        >
          {(control) => (
            <Control
              control={control}
              label={label}
              property={property}
              value={patch[key] ?? config[key] ?? EMPTY[toText(property.type)]}
              onChange={(value) => set(key, value)}
            />
          )}
        </Field>
      );
    });
    if (!fields.length)
      return <p className="dw-hint">{t("It has no settings.", "没有可设置的项目。")}</p>;
    return (
      <form
        className="dw-stack"
        onSubmit={(event) => {
          event.preventDefault();
          save.mutate();
        }}
      >
        {config.writable === false && (
          <Notice>
            {t(
              "These settings are changed in the host's configuration file.",
              "请在宿主的配置文件中修改这些设置。",
            )}
          </Notice>
        )}
        <div className="dw-fields">{fields.slice(0, usual)}</div>
        {fields.length > usual && (
          <details className="dw-details">
            <summary>{t("More settings", "更多设置")}</summary>
            <div className="dw-fields">{fields.slice(usual)}</div>
          </details>
        )}
        <Failure error={save.error} />
        <div className="dw-row dw-wrap">
          <Button
            type="submit"
            look="primary"
            busy={save.isPending}
            disabled={config.writable === false}
          >
            {t("Save", "保存")}
          </Button>
          {actions}
          <span className="dw-hint" role="status">
            {save.isSuccess && t("Saved.", "已保存。")}
          </span>
        </div>
      </form>
    );
  };
  return <Loaded query={query}>{form}</Loaded>;
}

export const SETTINGS_SAVED = "dsh-wasm:settings-saved";

interface SettingProps {
  control: ControlProps;
  label: string;
  property: Property;
  value: unknown;
  onChange: (value: unknown) => void;
}

/** Numbers and objects go as text, which the harness converts or refuses. */
function Control({ control, label, property, value, onChange }: SettingProps) {
  const t = useText();
  if (property.enum) {
    const options = property.enum.map((option) => [toText(option), toText(option)] as const);
    return <Select {...control} options={options} value={toText(value)} onChange={onChange} />;
  }
  if (property.type === "boolean")
    return <Check {...control} checked={value === true} onChange={onChange} />;
  if (property.items?.type === "string" && Array.isArray(value)) {
    return (
      <div className="dw-stack dw-tight">
        {value.map((item, at) => (
          <div key={at} className="dw-row dw-tight">
            <Input
              aria-label={`${label} ${at + 1}`}
              value={toText(item)}
              onChange={(text) => onChange(value.with(at, text))}
            />
            <IconButton
              icon={X}
              label={t("Remove", "移除")}
              onClick={() => onChange(value.toSpliced(at, 1))}
            />
          </div>
        ))}
        <div>
          <Button
            {...control}
            icon={Plus}
            aria-label={`${t("Add", "添加")}: ${label}`}
            onClick={() => onChange([...(value as unknown[]), ""])}
          >
            {t("Add", "添加")}
          </Button>
        </div>
      </div>
    );
  }
  if (property.type === "array" || property.type === "object") {
    return (
      <TextArea
        {...control}
        value={typeof value === "string" ? value : toJson(value, 2)}
        onChange={onChange}
      />
    );
  }
  return (
    <Input
      {...control}
      inputMode={property.type === "integer" ? "numeric" : undefined}
      value={toText(value)}
      onChange={onChange}
    />
  );
}
