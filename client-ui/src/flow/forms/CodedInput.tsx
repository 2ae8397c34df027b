import { useId, useLayoutEffect, useRef, useState } from "react";
import { type ControlProps, Input, TextArea } from "../../ui/Field";
import { useText } from "../../ui/language";
import { type Codec, JSON_TEXT } from "./codecs";

interface CodedInputProps extends ControlProps {
  codec: Codec;
  value: unknown;
  /** It grows with its text. */
  isLong?: boolean;
  placeholder?: string;
  suggestions?: string[];
  onChange: (value: unknown) => void;
}

/** Keeps the text as it is typed, until the value changes from elsewhere. */
export function CodedInput({
  codec,
  value,
  isLong,
  suggestions,
  onChange,
  ...props
}: CodedInputProps) {
  const [t, list] = [useText(), useId()];
  const box = useRef<HTMLDivElement>(null);
  const written = codec.write(value);
  const [typed, setTyped] = useState<{ text: string; means: string; isBad: boolean }>();
  const { text, isBad } = typed?.means === written ? typed : { text: written, isBad: false };
  const problem = isBad
    ? t("This is not JSON yet, so it is not applied.", "这还不是有效的 JSON，因此尚未生效。")
    : "";
  // A form around it must not be sent with the value from before.
  useLayoutEffect(
    () =>
      box.current?.querySelector<HTMLInputElement>("input, textarea")?.setCustomValidity(problem),
    [problem],
  );

  const type = (text: string) => {
    try {
      const next = codec.read(text);
      setTyped({ text, means: codec.write(next), isBad: false });
      onChange(next);
    } catch {
      setTyped({ text, means: written, isBad: true });
    }
  };
  const shared = {
    ...props,
    className: codec === JSON_TEXT ? "dw-input dw-mono" : "dw-input",
    "aria-invalid": isBad || props["aria-invalid"],
    value: text,
    onChange: type,
  };
  return (
    <div ref={box} className="fl-coded">
      {isLong ? (
        <TextArea {...shared} rows={1} spellCheck={false} />
      ) : (
        <Input {...shared} list={suggestions && list} />
      )}
      {suggestions && (
        <datalist id={list}>
          {suggestions.map((it) => (
            <option key={it} value={it} />
          ))}
        </datalist>
      )}
      {isBad && (
        <p className="dw-problem" role="alert">
          {problem}
        </p>
      )}
    </div>
  );
}
