// The control for one parameter's value, in the run form and in the editor.

import { ChevronDown, ImagePlus, Upload } from "lucide-react";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { Check, type ControlProps, Input, Select, TextArea } from "../../ui/Field";
import { DropArea, FileButton } from "../../ui/Files";
import { toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import type { Parameter } from "../api/types";
import { Preview } from "../media/Preview";
import { useLoadArea, useUpload } from "./files";
import { Picker } from "./Picker";

interface ValueInputProps {
  control: ControlProps;
  parameter: Parameter;
  value: unknown;
  placeholder?: string;
  /** A number is given as it was typed. */
  onChange: (value: unknown) => void;
  onBlur?: () => void;
}

export function isWide({ type, options, upload }: Parameter): boolean {
  return type === "string" && (!!upload || !options);
}

export function ValueInput(props: ValueInputProps) {
  const { control, parameter, value, placeholder, onChange, onBlur } = props;
  const [{ type, options, min, max }, text] = [parameter, toText(value)];
  if (parameter.upload) return <FileInput {...props} />;
  if (type === "boolean")
    return <Check {...control} checked={text === "true"} onChange={onChange} />;
  if (options?.length) {
    const names = [...new Set([...options.map(toText), text])];
    const choose = (name: string) =>
      onChange(options.find((option) => toText(option) === name) ?? name);
    return (
      <Select
        {...control}
        options={names.map((name) => [name, name])}
        value={text}
        onChange={choose}
      />
    );
  }
  if (type === "string") return <TextArea {...control} value={text} onChange={onChange} />;
  const range = (min ?? max) === undefined ? undefined : `${toText(min)} – ${toText(max)}`;
  return (
    <Input
      {...control}
      inputMode="decimal"
      title={range}
      value={text}
      placeholder={placeholder}
      onChange={onChange}
      onBlur={onBlur}
    />
  );
}

function FileInput({ control, parameter, value, onChange }: ValueInputProps) {
  const [t, area, name] = [useText(), useLoadArea(), toText(value)];
  const [isPicking, setPicking] = useState(false);
  const upload = useUpload(onChange, toText(parameter.subfolder));
  const file = area.data?.files.find((file) => file.name === name);
  const isListItem = parameter.upload === "media";
  return (
    <DropArea
      className="dw-stack dw-tight"
      label={t("Drop to upload", "松开以上传")}
      paste="hover"
      onFiles={upload.mutate}
    >
      <div className="dw-row dw-tight">
        {isListItem ? (
          <>
            <Input {...control} value={name} onChange={onChange} />
            <Button onClick={() => onChange("")}>{t("Clear", "清除")}</Button>
          </>
        ) : (
          <button
            {...control}
            type="button"
            className="dw-input cf-file"
            title={name}
            onClick={() => setPicking(true)}
          >
            {file ? (
              <Preview file={file} />
            ) : (
              <span className="cf-preview">
                <ImagePlus />
              </span>
            )}
            <span className="dw-grow dw-clip">{name || t("Choose a file", "选择文件")}</span>
            <ChevronDown />
          </button>
        )}
        <FileButton
          icon={Upload}
          busy={upload.isPending}
          title={t("Or drop or paste a file here", "也可以在此拖入或粘贴文件")}
          onFiles={upload.mutate}
        >
          {t("Upload", "上传")}
        </FileButton>
      </div>
      <Failure error={upload.error} />
      {isPicking && (
        <Picker
          current={name}
          kind={parameter.upload ?? ""}
          onPick={(file) => onChange(file?.name ?? "")}
          onClose={() => setPicking(false)}
        />
      )}
    </DropArea>
  );
}
