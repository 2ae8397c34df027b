import { ArrowLeft } from "lucide-react";
import { type ReactNode, useEffect, useRef } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { useNavigation } from "../navigation";

/** The frame of whatever is open beside the list, or in its place where there is no room. */
export function Detail({
  title,
  actions,
  footer,
  children,
}: {
  title: string;
  actions?: ReactNode;
  footer?: ReactNode;
  children: ReactNode;
}) {
  const [t, { open }] = [useText(), useNavigation()];
  const heading = useRef<HTMLHeadingElement>(null);
  useEffect(() => heading.current?.focus(), []);
  return (
    <section className="dw-column" aria-label={title}>
      <div className="cf-toolbar cf-detail-head">
        <IconButton icon={ArrowLeft} label={t("Back", "返回")} onClick={() => open()} />
        <h2 ref={heading} className="dw-title dw-grow dw-clip" tabIndex={-1}>
          {title}
        </h2>
        {actions}
      </div>
      <div className="dw-scroll cf-detail-body">{children}</div>
      {footer && <div className="cf-detail-foot">{footer}</div>}
    </section>
  );
}
