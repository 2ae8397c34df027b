// The parts of a card, which shows one call of a tool in a conversation.

import type { LucideIcon } from "lucide-react";
import type { ReactNode } from "react";

interface CardHeadProps {
  icon: LucideIcon;
  title: string;
  children?: ReactNode;
}

export function CardHead({ icon: Icon, title, children }: CardHeadProps) {
  return (
    <div className="dw-row dw-wrap">
      <Icon />
      <span className="dw-heading dw-clip">{title}</span>
      {children}
    </div>
  );
}

/** A text among arguments that may still be cut off. */
export function argument(json: string, key: string): string | undefined {
  return new RegExp(`"${key}"\\s*:\\s*"([^"\\\\]*)"`).exec(json)?.[1];
}
