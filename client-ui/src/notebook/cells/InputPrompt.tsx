import { CornerDownLeft } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import type { Notebook } from "../api/types";
import { useSession } from "../state/context";

/** Answers the kernel's `input()`. */
export function InputPrompt({
  notebook,
  request,
}: {
  notebook: string;
  request: NonNullable<Notebook["input"]>;
}) {
  const [t, session] = [useText(), useSession()];
  const [value, setValue] = useState("");
  const answer = async () => {
    await session.routes.post("kernel/input", { notebook, value });
    setValue((now) => (now === value ? "" : now));
  };
  return (
    <form
      className="nb-prompt dw-row dw-tight"
      onSubmit={(event) => {
        event.preventDefault();
        session.attempt(answer);
      }}
    >
      <span className="dw-mono">{request.prompt}</span>
      <Input
        autoFocus
        autoComplete="off"
        type={request.password ? "password" : "text"}
        aria-label={request.prompt.trim() || t("Input", "输入")}
        value={value}
        onChange={setValue}
      />
      <IconButton type="submit" icon={CornerDownLeft} label={t("Send", "发送")} />
    </form>
  );
}
