import { Download } from "lucide-react";
import { useState } from "react";
import { useText } from "../../ui/language";
import { Lightbox } from "./Lightbox";
import { Player, type Shown } from "./Preview";

const MAX_RATIO_TERM = 32;

function sizeText(width: number, height: number): string {
  const divisor = (a: number, b: number): number => (b ? divisor(b, a % b) : a);
  const terms = [width, height].map((side) => side / divisor(width, height));
  return `${width} × ${height}${Math.max(...terms) <= MAX_RATIO_TERM ? ` · ${terms.join(":")}` : ""}`;
}

/** The files and texts of a result. */
export function MediaWall({ files, texts = [] }: { files: Shown[]; texts?: string[] }) {
  const t = useText();
  const [shown, setShown] = useState<number>();
  if (!files.length && !texts.length)
    return <p className="dw-hint">{t("It made no output.", "没有产生输出。")}</p>;
  return (
    <>
      <div className="cf-wall" data-single={files.length === 1} hidden={!files.length}>
        {files.map((file, at) => (
          <Piece key={at} file={file} onOpen={() => setShown(at)} />
        ))}
      </div>
      {texts.map((text, at) => (
        <p key={at} className="cf-text">
          {text}
        </p>
      ))}
      {shown !== undefined && (
        <Lightbox files={files} start={shown} onClose={() => setShown(undefined)} />
      )}
    </>
  );
}

function Piece({ file, onOpen }: { file: Shown; onOpen: () => void }) {
  const t = useText();
  const [size, setSize] = useState("");
  const player = (
    <Player file={file} onSize={(width, height) => setSize(sizeText(width, height))} />
  );
  const download = t(`Download ${file.filename}`, `下载 ${file.filename}`);
  return (
    <figure data-kind={file.kind}>
      {file.kind === "image" ? (
        <button
          type="button"
          aria-label={t(`Open ${file.filename}`, `打开 ${file.filename}`)}
          onClick={onOpen}
        >
          {player}
        </button>
      ) : (
        player
      )}
      <figcaption className="dw-row dw-hint">
        <span className="dw-grow dw-clip">{size || file.filename}</span>
        <a
          className="dw-button dw-icon-button"
          data-look="quiet"
          href={file.url}
          download={file.filename}
          aria-label={download}
          title={download}
        >
          <Download />
        </a>
      </figcaption>
    </figure>
  );
}
