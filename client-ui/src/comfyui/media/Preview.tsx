import { File as FileIcon, Film, ImageOff, Music } from "lucide-react";
import { useState } from "react";
import { useText } from "../../ui/language";
import type { Kind } from "../api/types";

/** A file as the page shows it. */
export interface Shown {
  kind: Kind;
  url: string;
  thumbnail?: string | null;
  filename: string;
  /** What a loader takes. */
  name?: string;
  /** The run that made it. */
  promptId?: string;
}

/** A still that fills its box. It plays nothing, so it may stand inside a button. */
export function Preview({ file }: { file?: Pick<Shown, "kind" | "url" | "thumbnail"> }) {
  const t = useText();
  const [failed, setFailed] = useState<string>();
  if (!file || failed === file.url) {
    return (
      <span className="cf-preview" title={file && t("The file is gone", "文件已不存在")}>
        <ImageOff />
      </span>
    );
  }
  const onError = () => setFailed(file.url);
  switch (file.kind) {
    case "image":
      return (
        <img
          className="cf-preview"
          src={file.thumbnail ?? file.url}
          alt=""
          loading="lazy"
          draggable={false}
          onError={onError}
        />
      );
    case "video":
      return (
        <span className="cf-preview cf-still">
          <video
            src={file.url}
            preload="metadata"
            muted
            aria-hidden
            tabIndex={-1}
            onError={onError}
          />
          <Film />
        </span>
      );
    default:
      return <span className="cf-preview">{file.kind === "audio" ? <Music /> : <FileIcon />}</span>;
  }
}

interface PlayerProps {
  file: Shown;
  onSize?: (width: number, height: number) => void;
}

/** The file itself: a picture, a player, or a word on why there is neither. */
export function Player({ file, onSize }: PlayerProps) {
  const t = useText();
  const [failed, setFailed] = useState<string>();
  const common = { className: "cf-player", src: file.url, onError: () => setFailed(file.url) };
  if (failed === file.url || file.kind === "other") {
    return (
      <span className="cf-player cf-unshown">
        {failed ? <ImageOff /> : <FileIcon />}
        {failed
          ? t("It is gone, or this browser cannot show it.", "文件已不存在，或浏览器无法显示。")
          : file.filename}
      </span>
    );
  }
  if (file.kind === "video")
    return <video {...common} controls preload="metadata" aria-label={file.filename} />;
  if (file.kind === "audio")
    return <audio {...common} controls preload="metadata" aria-label={file.filename} />;
  return (
    <img
      {...common}
      alt={file.filename}
      onLoad={({ currentTarget: it }) => onSize?.(it.naturalWidth, it.naturalHeight)}
    />
  );
}
