import { Search as SearchIcon } from "lucide-react";
import { type ComponentPropsWithoutRef, type ReactNode, useId } from "react";

/** What ties a control to its label and its messages. */
export interface ControlProps {
  id?: string;
  "aria-label"?: string;
  "aria-describedby"?: string;
  "aria-invalid"?: boolean;
}

interface FieldProps {
  label: string;
  hint?: ReactNode;
  problems?: string[];
  wide?: boolean;
  children: (control: ControlProps) => ReactNode;
}

export function Field({ label, hint, problems = [], wide, children }: FieldProps) {
  const id = useId();
  return (
    <div className="dw-field" data-wide={wide}>
      <label htmlFor={id}>{label}</label>
      {children({ id, "aria-describedby": `${id}-about`, "aria-invalid": problems.length > 0 })}
      <div
        id={`${id}-about`}
        className={problems.length ? "dw-problem" : "dw-hint"}
        aria-live="polite"
      >
        {problems.length ? problems.join("\n") : hint}
      </div>
    </div>
  );
}

type Controlled<Tag extends "input" | "textarea" | "select"> = Omit<
  ComponentPropsWithoutRef<Tag>,
  "onChange"
> & {
  onChange: (value: string) => void;
};

export function Input({ onChange, ...props }: Controlled<"input">) {
  return (
    <input
      type="text"
      className="dw-input"
      spellCheck={false}
      onChange={(event) => onChange(event.target.value)}
      {...props}
    />
  );
}

export function TextArea({ onChange, ...props }: Controlled<"textarea">) {
  return (
    <textarea
      className="dw-input"
      rows={2}
      onChange={(event) => onChange(event.target.value)}
      {...props}
    />
  );
}

/** Each option is its value and its label, and may be disabled. */
export function Select({
  options,
  onChange,
  ...props
}: Controlled<"select"> & { options: (readonly [string, string, boolean?])[] }) {
  return (
    <select className="dw-input" onChange={(event) => onChange(event.target.value)} {...props}>
      {options.map(([value, label, disabled], at) => (
        <option key={at} value={value} disabled={disabled}>
          {label}
        </option>
      ))}
    </select>
  );
}

export function Search({
  label,
  value,
  onChange,
}: {
  label: string;
  value: string;
  onChange: (value: string) => void;
}) {
  return (
    <div className="dw-search">
      <SearchIcon />
      <Input
        type="search"
        aria-label={label}
        placeholder={label}
        value={value}
        onChange={onChange}
      />
    </div>
  );
}

interface CheckProps extends ControlProps {
  checked: boolean;
  onChange: (checked: boolean) => void;
  children?: ReactNode;
}

export function Check({ onChange, children, ...props }: CheckProps) {
  return (
    <label className="dw-check">
      <input type="checkbox" onChange={(event) => onChange(event.target.checked)} {...props} />
      {children}
    </label>
  );
}

interface ChipsProps<T> {
  label: string;
  options: (readonly [T, string])[];
  value: T;
  onChange: (value: T) => void;
}

/** One choice of a few. */
export function Chips<T extends string>({ label, options, value, onChange }: ChipsProps<T>) {
  return (
    <div className="dw-row dw-wrap dw-tight" role="group" aria-label={label}>
      {options.map(([option, text]) => (
        <button
          key={option}
          type="button"
          className="dw-chip"
          aria-pressed={option === value}
          onClick={() => onChange(option)}
        >
          {text}
        </button>
      ))}
    </div>
  );
}
