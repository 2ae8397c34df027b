import { useState } from "react";
import { toJson } from "../../ui/json";
import { useText } from "../../ui/language";
import { isObject } from "../template/read";

const PICTURE = /\.(png|jpe?g|webp|gif|avif)($|&)/i;

/** Read-only. Only a picture of this origin is loaded, so a value can make the page ask no other host. */
export function Values({ value }: { value: unknown }) {
  const t = useText();
  if (!isObject(value)) return <Value name="" value={value} />;
  if (!Object.keys(value).length) return <p className="dw-hint">{t("Nothing.", "无。")}</p>;
  return (
    <dl className="dw-stack dw-tight">
      {Object.entries(value).map(([name, part]) => (
        <div key={name}>
          <dt className="dw-hint">{name}</dt>
          <dd>
            <Value name={name} value={part} />
          </dd>
        </div>
      ))}
    </dl>
  );
}

function pictureAt(value: unknown): string | undefined {
  if (
    typeof value !== "string" ||
    !/^(https?:\/\/|\/)/.test(value) ||
    !URL.canParse(value, location.href)
  )
    return;
  const { origin, pathname, search, href } = new URL(value, location.href);
  return origin === location.origin && (PICTURE.test(pathname) || PICTURE.test(search))
    ? href
    : undefined;
}

function Value({ name, value }: { name: string; value: unknown }) {
  const [broken, setBroken] = useState<string>();
  const picture = pictureAt(value);
  if (picture && picture !== broken) {
    return (
      <a href={picture} target="_blank" rel="noreferrer">
        <img className="fl-picture" src={picture} alt={name} onError={() => setBroken(picture)} />
      </a>
    );
  }
  const text = typeof value === "string" ? value : toJson(value, 2);
  return (
    <div
      className={typeof value === "string" ? "fl-value" : "fl-value dw-mono"}
      tabIndex={text.length > 120 ? 0 : undefined}
    >
      {text}
    </div>
  );
}
