// What a view shows in place of its content, or above it.

import type { UseQueryResult } from "@tanstack/react-query";
import {
  CircleAlert,
  CircleCheck,
  Info,
  LoaderCircle,
  type LucideIcon,
  TriangleAlert,
} from "lucide-react";
import { Component, type ReactNode } from "react";
import { Button } from "./Button";
import { Unreachable } from "./http";
import { useText } from "./language";

export type Tone = "info" | "good" | "warning" | "danger";

const ICONS = { info: Info, good: CircleCheck, warning: TriangleAlert, danger: CircleAlert };

export function Notice({
  tone = "info",
  action,
  children,
}: {
  tone?: Tone;
  action?: ReactNode;
  children: ReactNode;
}) {
  const Icon = ICONS[tone];
  return (
    <div className="dw-notice" data-tone={tone} role={tone === "danger" ? "alert" : "status"}>
      <Icon />
      <div className="dw-grow">{children}</div>
      {action}
    </div>
  );
}

/** Nothing, for no lines. */
export function Notes({ lines = [], tone = "warning" }: { lines?: string[]; tone?: Tone }) {
  return lines.length > 0 && <Notice tone={tone}>{lines.join("\n")}</Notice>;
}

/** Nothing, for no error. */
export function Failure({ error, retry }: { error: Error | null; retry?: () => unknown }) {
  const t = useText();
  if (!error) return null;
  return (
    <Notice tone="danger">
      {error instanceof Unreachable
        ? t(
            "The harness does not answer. Start it, then try again.",
            "宿主没有响应。请启动后重试。",
          )
        : error.message}
      {retry && (
        <div className="dw-retry">
          <Button onClick={() => void retry()}>{t("Try again", "重试")}</Button>
        </div>
      )}
    </Notice>
  );
}

export function Loading() {
  const t = useText();
  return (
    <div className="dw-empty dw-loading" role="status" aria-label={t("Loading", "加载中")}>
      <LoaderCircle className="dw-spin" />
    </div>
  );
}

export function Empty({
  icon: Icon,
  title,
  children,
}: {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}) {
  return (
    <div className="dw-empty">
      <Icon />
      <strong>{title}</strong>
      {children}
    </div>
  );
}

/** A query's data, once there is any. What was typed below survives a reload that fails. */
export function Loaded<T>({
  query,
  children,
}: {
  query: UseQueryResult<T>;
  children: (data: T) => ReactNode;
}) {
  return (
    <>
      {query.error && (
        <div className="dw-padded">
          <Failure error={query.error} retry={query.refetch} />
        </div>
      )}
      {query.data === undefined ? query.isPending && <Loading /> : children(query.data)}
    </>
  );
}

export function Badge({ tone, children }: { tone?: Tone; children: ReactNode }) {
  return (
    <span className="dw-badge" data-tone={tone}>
      {children}
    </span>
  );
}

/** Keeps a fault in one part from taking down the others. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state = { error: null };

  static getDerivedStateFromError(error: unknown) {
    return { error: error instanceof Error ? error : new Error(String(error)) };
  }

  override render() {
    const { error } = this.state as { error: Error | null };
    if (!error) return this.props.children;
    return (
      <div className="dw-padded">
        <Failure error={error} retry={() => this.setState({ error: null })} />
      </div>
    );
  }
}
