import Anser from "anser";
import { ChevronsDownUp, ChevronsUpDown } from "lucide-react";
import { type CSSProperties, memo, useState } from "react";
import { Button } from "../../ui/Button";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { excerptOf, pagesOf } from "./excerpt";

/** Any colour becomes the nearest of the theme's, so that it can be read in both themes. */
function themed(rgb: string | null): string | undefined {
  if (!rgb) return undefined;
  const channels = rgb.split(",").map(Number);
  const [least, most] = [Math.min(...channels), Math.max(...channels)];
  const bits = channels.map((it) => Number(it > (least + most) / 2)).join("");
  const name = {
    100: "red",
    "010": "green",
    110: "yellow",
    "001": "blue",
    101: "magenta",
    "011": "cyan",
  }[bits];
  return name && most - least > 40 ? `var(--nb-${name})` : "var(--dw-muted)";
}

function styleOf({ fg, bg, decorations }: Anser.AnserJsonEntry): CSSProperties {
  const background = themed(bg);
  return {
    color: background ? undefined : themed(fg),
    background: background && `color-mix(in srgb, ${background} 22%, transparent)`,
    fontWeight: decorations.includes("bold") ? 600 : undefined,
    fontStyle: decorations.includes("italic") ? "italic" : undefined,
    textDecoration: decorations.includes("underline") ? "underline" : undefined,
  };
}

const Ansi = memo(function Ansi({ text, isPage }: { text: string; isPage?: boolean }) {
  return (
    <pre className="nb-text" data-page={isPage}>
      {text.includes("\x1b")
        ? Anser.ansiToJson(text, { remove_empty: true }).map((part, at) => (
            <span key={at} style={styleOf(part)}>
              {part.content}
            </span>
          ))
        : text}
    </pre>
  );
});

export function LongText({ text }: { text: string }) {
  const [t, [isWhole, setWhole]] = [useText(), useState(false)];
  const { head, omitted, tail } = excerptOf(text);
  if (!omitted) return <Ansi text={head} />;
  if (isWhole) {
    return (
      <>
        {pagesOf(text).map((page, at) => (
          <Ansi key={at} text={page} isPage />
        ))}
        <Button className="nb-more nb-less" icon={ChevronsDownUp} onClick={() => setWhole(false)}>
          {t("Show less", "收起")}
        </Button>
      </>
    );
  }
  return (
    <>
      <Ansi text={head} />
      <Button className="nb-more" icon={ChevronsUpDown} onClick={() => setWhole(true)}>
        {t(`Show ${count(omitted, "more line")}`, `展开其余 ${omitted} 行`)}
      </Button>
      <Ansi text={tail} />
    </>
  );
}
