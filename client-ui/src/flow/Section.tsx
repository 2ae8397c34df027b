import { type ReactNode, useState } from "react";

export function Section({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="fl-section" aria-label={title}>
      <h3 className="fl-caption">{title}</h3>
      {children}
    </section>
  );
}

/** Its content exists only while it is open. */
export function Fold({ title, children }: { title: string; children: ReactNode }) {
  const [isOpen, setOpen] = useState(false);
  return (
    <details className="dw-details fl-fold" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && <div className="dw-stack">{children}</div>}
    </details>
  );
}
