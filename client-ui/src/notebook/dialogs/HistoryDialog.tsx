import { useMutation } from "@tanstack/react-query";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Failure, Loaded } from "../../ui/States";
import { Changes } from "../ai/Changes";
import { useAnswer, useNotebook, useSession } from "../state/context";

export function HistoryDialog({ cellId, onClose }: { cellId: string; onClose: () => void }) {
  const [t, session, formatDate] = [useText(), useSession(), useDateFormat()];
  const source = useNotebook(({ cells }) => cells.find(({ id }) => id === cellId)?.source) ?? "";
  const restore = useMutation({
    mutationFn: (version: number) => session.commit("cell/revert", { cellId, version }),
    onSuccess: onClose,
  });
  const authors: Record<string, string> = {
    user: t("You", "你"),
    agent: t("Agent", "智能体"),
    ai: "AI",
  };
  return (
    <Dialog title={t("Earlier versions", "历史版本")} size="medium" onClose={onClose}>
      <Failure error={restore.error} />
      <Loaded query={useAnswer("cell/history", { cellId })}>
        {({ versions }) =>
          versions.length === 0 ? (
            <p className="dw-hint">
              {t("This cell has not changed yet.", "此单元格还没有改动过。")}
            </p>
          ) : (
            versions
              .toSorted((one, other) => other.version - one.version)
              .map(({ version, at, by, reason, source: earlier }) => (
                <div key={version} className="dw-stack dw-tight">
                  <div className="dw-row">
                    <span className="dw-grow dw-hint">
                      {[formatDate(at), authors[by], reason].filter(Boolean).join(" · ")}
                    </span>
                    <Button
                      busy={restore.isPending && restore.variables === version}
                      onClick={() => restore.mutate(version)}
                    >
                      {t("Restore", "恢复")}
                    </Button>
                  </div>
                  <Changes before={source} after={earlier} />
                </div>
              ))
          )
        }
      </Loaded>
    </Dialog>
  );
}
