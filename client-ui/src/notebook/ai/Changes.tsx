import { useMemo } from "react";
import { Badge } from "../../ui/States";
import { type Line, diffLines } from "./diff";

const SIGNS = { same: " ", added: "+", removed: "−" };

export function Changes({ before, after }: { before: string; after: string }) {
  const lines = useMemo(() => diffLines(before, after), [before, after]);
  const count = (kind: Line["kind"]) => lines.filter((line) => line.kind === kind).length;
  return (
    <div className="nb-diff">
      <div className="nb-diff-sum">
        <Badge tone="good">+{count("added")}</Badge>{" "}
        <Badge tone="danger">−{count("removed")}</Badge>
      </div>
      {lines.map(({ kind, text }, at) => (
        <div key={at} className="nb-diff-line" data-kind={kind} data-sign={SIGNS[kind]}>
          {text || " "}
        </div>
      ))}
    </div>
  );
}
