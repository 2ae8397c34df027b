import { Plus } from "lucide-react";
import { useId, useState } from "react";
import { IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";

interface AddNameProps {
  label: string;
  suggestions?: string[];
  onAdd: (name: string) => void;
}

export function AddName({ label, suggestions = [], onAdd }: AddNameProps) {
  const [[name, setName], list] = [useState(""), useId()];
  return (
    <form
      className="dw-row dw-tight"
      onSubmit={(event) => {
        event.preventDefault();
        if (name.trim()) onAdd(name.trim());
        setName("");
      }}
    >
      <Input
        aria-label={label}
        placeholder={label}
        required
        list={list}
        value={name}
        onChange={setName}
      />
      <datalist id={list}>
        {suggestions.map((it) => (
          <option key={it} value={it} />
        ))}
      </datalist>
      <IconButton type="submit" icon={Plus} label={label} />
    </form>
  );
}
