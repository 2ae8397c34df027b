import { useMutation } from "@tanstack/react-query";
import { Plus, ScanSearch, Trash2 } from "lucide-react";
import { useEffect, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Check, Input } from "../../ui/Field";
import { parseJson, toText } from "../../ui/json";
import { useLanguage, useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { api } from "../api/routes";
import type { Parameter } from "../api/types";
import { isChild, withChildOf } from "../inputs/children";
import { ValueInput } from "../inputs/ValueInput";
import { ExposeDialog } from "./ExposeDialog";

interface ParameterListProps {
  /** Absent while its JSON is not valid. */
  workflow: unknown;
  parameters: Parameter[];
  detectsAtFirst: boolean;
  onChange: (parameters: Parameter[]) => void;
}

export function ParameterList({
  workflow,
  parameters,
  detectsAtFirst,
  onChange,
}: ParameterListProps) {
  const [t, language] = [useText(), useLanguage()];
  const [isExposing, setExposing] = useState(false);
  const detect = useMutation({
    mutationFn: () => api.recognise(language, { workflow, parameters }),
    onSuccess: (found) => onChange(found.parameters),
  });
  const follow = useMutation({
    mutationFn: ([all, parent]: [Parameter[], Parameter]) =>
      withChildOf(all, parent, parent.default, workflow),
    onSuccess: onChange,
  });
  const { mutate: detectNow } = detect;
  useEffect(() => (detectsAtFirst ? detectNow() : undefined), [detectsAtFirst, detectNow]);

  const replace = (at: number, parameter: Parameter) => {
    const changed = parameters.with(at, parameter);
    onChange(changed);
    if (
      parameter.default !== parameters[at]?.default &&
      parameters.some((other) => isChild(other, parameter))
    )
      follow.mutate([changed, parameter]);
  };
  return (
    <>
      <div className="dw-row dw-wrap">
        <h3 className="dw-heading dw-grow">{t("Parameters", "参数")}</h3>
        <Button
          icon={ScanSearch}
          busy={detect.isPending}
          disabled={!workflow}
          onClick={() => detect.mutate()}
        >
          {t("Detect", "自动识别")}
        </Button>
        <Button icon={Plus} disabled={!workflow} onClick={() => setExposing(true)}>
          {t("Advanced", "高级参数")}
        </Button>
      </div>
      <Failure error={detect.error ?? follow.error} />
      {!parameters.length && (
        <p className="dw-hint">
          {t(
            "Parameters are the inputs that a run may change.",
            "参数是每次运行时可以修改的输入。",
          )}
        </p>
      )}
      <ul className="dw-list cf-list" hidden={!parameters.length}>
        {parameters.map((parameter, at) => (
          <Row
            key={parameter.name}
            parameter={parameter}
            onChange={(changed) => replace(at, changed)}
            onDelete={() => onChange(parameters.toSpliced(at, 1))}
          />
        ))}
      </ul>
      {isExposing && (
        <ExposeDialog
          workflow={workflow}
          parameters={parameters}
          onChange={onChange}
          onClose={() => setExposing(false)}
        />
      )}
    </>
  );
}

/** A typed number, once its field is left. Text that is no number stays, and a run says so. */
function finished({ default: value, numberKind }: Parameter): Parameter["default"] {
  const text = toText(value).trim();
  if (/^-?[1-9]\d*$/.test(text)) return parseJson(text) as number;
  if (!text || !Number.isFinite(Number(text))) return value;
  return numberKind === "int" ? Math.round(Number(text)) : Number(text);
}

function Row({
  parameter,
  onChange,
  onDelete,
}: {
  parameter: Parameter;
  onChange: (parameter: Parameter) => void;
  onDelete: () => void;
}) {
  const t = useText();
  const { name, label, type, numberKind, nodeId, inputKey } = parameter;
  const finish = () => {
    if (finished(parameter) !== parameter.default)
      onChange({ ...parameter, default: finished(parameter) });
  };
  return (
    <li className="cf-parameter" aria-label={name}>
      <Input
        aria-label={t(`Label of ${name}`, `${name} 的名称`)}
        value={label}
        onChange={(label) => onChange({ ...parameter, label })}
      />
      <div className="dw-row cf-parameter-value">
        <div className="dw-grow">
          <ValueInput
            control={{ "aria-label": t(`Default of ${name}`, `${name} 的默认值`) }}
            parameter={parameter}
            value={parameter.default}
            onChange={(value) => onChange({ ...parameter, default: value as Parameter["default"] })}
            onBlur={finish}
          />
        </div>
        {type === "number" && (
          <Check
            checked={!!parameter.random}
            onChange={(random) => onChange({ ...parameter, random })}
          >
            {t("Random", "随机")}
          </Check>
        )}
      </div>
      <IconButton icon={Trash2} label={t(`Delete ${name}`, `删除 ${name}`)} onClick={onDelete} />
      <span className="dw-hint dw-mono cf-parameter-place">{`${name} · ${[type, numberKind].filter(Boolean).join("/")} · #${nodeId}.${inputKey}`}</span>
    </li>
  );
}
