import { CircleAlert, TriangleAlert } from "lucide-react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Notice } from "../../ui/States";
import type { Diagnostic } from "../api/types";
import { toneOf, useEditing } from "../editor/context";
import { put } from "../template/edit";

interface ProblemsProps {
  diagnostics: Diagnostic[];
  /** With it, each leads to its node. */
  onFollow?: () => void;
}

/** Those about `requires` have one remedy, so they are shown as one. */
export function Problems({ diagnostics, onFollow }: ProblemsProps) {
  const [t, { requires, isChecked, edit, select }] = [useText(), useEditing()];
  const unlisted = diagnostics.filter(({ code }) => code.startsWith("WORKFLOW_REQUIREMENT_"));
  const others = diagnostics.filter((it) => !unlisted.includes(it));
  const update = (
    <Button
      disabled={!isChecked}
      onClick={() => edit((it) => put(it, ["spec", "requires"], requires))}
    >
      {t("Update", "更新")}
    </Button>
  );
  return (
    <>
      {unlisted.length > 0 && (
        <Notice tone="warning" action={update}>
          {t("The requirements differ from what the nodes need.", "声明的依赖与节点所需不一致。")}
        </Notice>
      )}
      {others.length > 0 && (
        <ul className="dw-stack dw-tight" aria-label={t("Problems", "问题")}>
          {others.map((it, at) => (
            <li
              key={at}
              className="fl-problem"
              data-tone={toneOf([it])}
              title={`${it.code} ${it.path}`}
            >
              {it.severity === "error" ? <CircleAlert /> : <TriangleAlert />}
              <span>
                {onFollow && it.nodeId && (
                  <button
                    type="button"
                    className="dw-link"
                    onClick={() => {
                      select(it.nodeId ?? undefined);
                      onFollow();
                    }}
                  >
                    {it.nodeId}
                  </button>
                )}{" "}
                {it.message}
              </span>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
