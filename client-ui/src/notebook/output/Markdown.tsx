import { memo, useLayoutEffect, useRef } from "react";
import { fieldsOf } from "../../ui/json";
import { sanitiseProse } from "../../ui/sanitise";
import { toError } from "../api/routes";
import { useSession } from "../state/context";
import { toHtml } from "./markup";
import { imageUrl } from "./mime";

function decoded(address: string): string {
  try {
    return decodeURIComponent(address);
  } catch {
    return address;
  }
}

export const Markdown = memo(function Markdown({
  source,
  attachments,
}: {
  source: string;
  attachments?: unknown;
}) {
  const [session, element] = [useSession(), useRef<HTMLDivElement>(null)];
  useLayoutEffect(() => {
    const content = sanitiseProse(toHtml(source), (address) => {
      const path = decoded(address);
      const attached = /^attachment:(.*)/.exec(path)?.[1];
      if (attached) return imageUrl(fieldsOf(attachments)[attached]);
      if (!path || /^(\w+:|\/\/)/.test(path)) return undefined;
      return session.routes.url("file", { notebook: session.notebook?.key, path });
    });
    const formulas = content.querySelectorAll<HTMLElement>("span[data-math]");
    element.current?.replaceChildren(content);
    if (formulas.length === 0) return;
    import("./maths")
      .then(({ typeset }) => formulas.forEach(typeset))
      .catch((error: unknown) => session.show({ error: toError(error) }));
  }, [session, element, source, attachments]);
  return <div ref={element} className="dw-prose" />;
});
