import { memo, useMemo } from "react";
import { fieldsOf } from "../../ui/json";
import { useText } from "../../ui/language";
import { sanitiseFramed } from "../../ui/sanitise";
import type { Output } from "../api/types";
import { HtmlFrame } from "./HtmlFrame";
import { JsonTree } from "./JsonTree";
import { LongText } from "./LongText";
import { Markdown } from "./Markdown";
import { latexAsMarkdown } from "./markup";
import { chooseMime, imageUrl, textOf } from "./mime";

function Bundle({ data, metadata }: { data: Record<string, unknown>; metadata: unknown }) {
  const t = useText();
  const html = useMemo(() => sanitiseFramed(textOf(data["text/html"] ?? "")), [data]);
  const mime = chooseMime(data, html ? undefined : "text/html");
  switch (mime) {
    case "text/html":
      return <HtmlFrame html={html} />;
    case "text/latex":
      return <Markdown source={latexAsMarkdown(textOf(data[mime]))} />;
    case "text/markdown":
      return <Markdown source={textOf(data[mime])} />;
    case "application/json":
      return <JsonTree value={data[mime]} />;
    case "text/plain":
      return <LongText text={textOf(data[mime])} />;
    case undefined:
      return (
        <p className="dw-hint">
          {t("This output cannot be shown here: ", "此处无法显示该输出：")}
          {Object.keys(data).join(", ")}
        </p>
      );
    default:
      return (
        <img
          className="nb-picture"
          src={imageUrl(data)}
          width={Number(fieldsOf(fieldsOf(metadata)[mime]).width) || undefined}
          alt={textOf(data["text/plain"] ?? mime)}
        />
      );
  }
}

export const OutputView = memo(function OutputView({ output }: { output: Output }) {
  return (
    <div className="nb-output" data-kind={output.type === "stream" ? output.name : output.type}>
      {output.type === "stream" ? (
        <LongText text={output.text} />
      ) : output.type === "error" ? (
        <LongText text={output.traceback.join("\n") || `${output.ename}: ${output.evalue}`} />
      ) : (
        <Bundle data={fieldsOf(output.data)} metadata={output.metadata} />
      )}
    </div>
  );
});
