import { LoaderCircle, Sparkles } from "lucide-react";
import type { ReactNode } from "react";
import type { CardProps, SlotProps } from "../../contract";
import { CardHead, argument } from "../../ui/Card";
import { count, formatDuration } from "../../ui/format";
import { useText } from "../../ui/language";
import { Badge, Notice, type Tone } from "../../ui/States";
import { MediaWall } from "../media/MediaWall";
import { Root } from "../Root";
import { JobView } from "../run/JobView";
import { readResult } from "./result";

/** One call of a tool, in a conversation. */
export function Card({ language, argumentsText, result }: CardProps) {
  return (
    <Root language={language} className="dw-chat cf-chat">
      {result ? (
        <Finished argumentsText={argumentsText} result={result} />
      ) : (
        <Underway argumentsText={argumentsText} />
      )}
    </Root>
  );
}

function Head({ title, children }: { title?: string; children?: ReactNode }) {
  return (
    <CardHead icon={Sparkles} title={title || "ComfyUI"}>
      {children}
    </CardHead>
  );
}

function titleIn(json: string): string | undefined {
  return ["template", "canvas", "file"].map((key) => argument(json, key)).find(Boolean);
}

function Underway({ argumentsText }: CardProps) {
  const t = useText();
  const action = argument(argumentsText, "action") ?? "run";
  return (
    <Head title={titleIn(argumentsText)}>
      <Badge tone="info">{/run|wait/.test(action) ? t("Generating", "生成中") : action}</Badge>
      {argument(argumentsText, "mode") === "async" && (
        <Badge>{t("In the background", "后台运行")}</Badge>
      )}
      <LoaderCircle className="dw-spin" />
    </Head>
  );
}

function Finished({ argumentsText, result }: Required<Omit<CardProps, keyof SlotProps>>) {
  const t = useText();
  const {
    action,
    name,
    workflows,
    canvases,
    promptId,
    status,
    elapsedMs,
    summary,
    error,
    files,
    texts,
  } = readResult(result.structured);
  const title = name || titleIn(argumentsText);
  if (status === "running" || status === "queued") {
    return (
      <>
        <Head title={title}>
          <Badge>{t("In the background", "后台运行")}</Badge>
          <span className="dw-hint dw-mono">{promptId.slice(0, 8)}</span>
        </Head>
        <JobView promptId={promptId} />
      </>
    );
  }
  if (!status) {
    const counts = t(
      `${count(workflows, "workflow")}, ${canvases} in ComfyUI`,
      `${workflows} 个工作流，${canvases} 个画布`,
    );
    return (
      <>
        <Head title={title}>
          {result.failed ? (
            <Badge tone="danger">{t("Failed", "失败")}</Badge>
          ) : (
            <span className="dw-hint">{action === "list" ? counts : action}</span>
          )}
        </Head>
        {result.failed && <Notice tone="danger">{result.text}</Notice>}
      </>
    );
  }
  const looks: Record<string, [string, Tone?]> = {
    completed: [t("Completed", "已完成"), "good"],
    interrupted: [t("Interrupted", "已中断")],
    partial: [t("Partly done", "部分完成"), "warning"],
    lost: [t("Lost", "已丢失"), "warning"],
  };
  const [label, tone] = looks[status] ?? [t("Failed", "失败"), "danger"];
  const facts = [
    t(summary, files.length ? `${files.length} 个文件` : ""),
    elapsedMs !== undefined && formatDuration(elapsedMs),
  ];
  return (
    <>
      <Head title={title}>
        <Badge tone={tone}>{label}</Badge>
        <span className="dw-hint">{facts.filter(Boolean).join(" · ")}</span>
        <span className="dw-hint dw-mono" title={promptId}>
          {promptId.slice(0, 8)}
        </span>
      </Head>
      {result.failed && <Notice tone="danger">{error || result.text}</Notice>}
      {(status === "completed" || files.length > 0) && <MediaWall files={files} texts={texts} />}
    </>
  );
}
