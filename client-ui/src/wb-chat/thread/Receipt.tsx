import { Check, Copy } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { formatDuration } from "../../ui/format";
import { useText } from "../../ui/language";
import { type Turn, replyText } from "../state/turn";

function CopyButton({ text }: { text: string }) {
  const [t, [isCopied, setCopied]] = [useText(), useState(false)];
  const tell = () => {
    setCopied(true);
    setTimeout(() => setCopied(false), 1500);
  };
  return (
    <IconButton
      icon={isCopied ? Check : Copy}
      label={isCopied ? t("Copied", "已复制") : t("Copy the reply", "复制回复")}
      onClick={() => void navigator.clipboard.writeText(text).then(tell, () => undefined)}
    />
  );
}

export function Receipt({ turn }: { turn: Turn }) {
  const [t, text, { profile, model, receipt }] = [useText(), replyText(turn), turn];
  const [input, output] = receipt?.tokens?.map((tokens) => tokens.toLocaleString("en")) ?? [];
  const facts = [
    profile && t(`Profile ${profile}`, `权限 ${profile}`),
    model,
    receipt && formatDuration(receipt.durationMs),
    input &&
      output &&
      t(`${input} tokens in, ${output} out so far`, `累计输入 ${input}、输出 ${output} token`),
    !!receipt?.redactions && t(`${receipt.redactions} masked`, `已遮蔽 ${receipt.redactions} 处`),
  ].filter(Boolean);
  return (
    <div className="wb-receipt dw-row dw-tight">
      {/* A page that a phone reaches over plain HTTP has no clipboard. */}
      {text && isSecureContext && <CopyButton text={text} />}
      <ul aria-label={t("Receipt", "回执")}>
        {facts.map((fact, at) => (
          <li key={at}>{fact}</li>
        ))}
      </ul>
    </div>
  );
}
