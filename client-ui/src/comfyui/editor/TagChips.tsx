import { useState } from "react";
import { Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { USUAL_TAGS, useTagName } from "../library/tags";

export function TagChips({
  tags,
  onChange,
}: {
  tags: string[];
  onChange: (tags: string[]) => void;
}) {
  const [t, tagName] = [useText(), useTagName()];
  const [typed, setTyped] = useState("");
  const add = () => {
    if (typed.trim()) onChange([...new Set([...tags, typed.trim()])]);
    setTyped("");
  };
  return (
    <div className="dw-row dw-wrap dw-tight cf-tags" role="group" aria-label={t("Tags", "标签")}>
      {[...new Set([...USUAL_TAGS, ...tags])].map((tag) => (
        <button
          key={tag}
          type="button"
          className="dw-chip"
          aria-pressed={tags.includes(tag)}
          onClick={() =>
            onChange(tags.includes(tag) ? tags.filter((other) => other !== tag) : [...tags, tag])
          }
        >
          {tagName(tag)}
        </button>
      ))}
      <Input
        aria-label={t("Add a tag", "添加标签")}
        placeholder={t("Add a tag", "添加标签")}
        value={typed}
        onChange={setTyped}
        onBlur={add}
        // Enter also ends the composing of a Chinese word.
        onKeyDown={({ key, nativeEvent }) => key === "Enter" && !nativeEvent.isComposing && add()}
      />
    </div>
  );
}
