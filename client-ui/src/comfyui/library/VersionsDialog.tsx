import { useMutation, useQuery } from "@tanstack/react-query";
import { History } from "lucide-react";
import { Button } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { Empty, Failure, Loaded } from "../../ui/States";
import { api } from "../api/routes";
import type { Version } from "../api/types";
import { useNavigation } from "../navigation";

/** The earlier versions of one workflow or, without an `id`, the deleted workflows. */
export function VersionsDialog({ id, onClose }: { id?: string; onClose: () => void }) {
  const [t, date, { open }] = [useText(), useDateFormat(), useNavigation()];
  const query = useQuery({
    queryKey: ["library", "versions", id],
    queryFn: () => api.versions(id),
  });
  const restore = useMutation({
    mutationFn: ({ id, version }: Version) => api.restore(id, version),
    onSuccess: (_, { id }) => {
      onClose();
      open({ kind: "run", id });
    },
  });
  return (
    <Dialog
      title={id ? t("Earlier versions", "历史版本") : t("Deleted workflows", "已删除的工作流")}
      onClose={onClose}
    >
      <Failure error={restore.error} />
      <Loaded query={query}>
        {({ versions }) =>
          versions.length ? (
            <ul className="dw-list cf-list">
              {versions.map((version) => (
                <li key={`${version.id} ${version.version}`} className="dw-row">
                  <div className="dw-grow">
                    <div className="dw-clip">{version.name}</div>
                    <div className="dw-hint">
                      {t(`Until ${date(version.until)}`, `截至 ${date(version.until)}`)}
                    </div>
                  </div>
                  <Button onClick={() => restore.mutate(version)}>{t("Restore", "恢复")}</Button>
                </li>
              ))}
            </ul>
          ) : (
            <Empty icon={History} title={t("There are none", "暂无")} />
          )
        }
      </Loaded>
    </Dialog>
  );
}
