import { keepPreviousData } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Loaded } from "../../ui/States";
import { useLiveQuery } from "../api/live";
import { useApi } from "../api/routes";
import { RunList } from "../run/RunList";

export function RecentRuns({ templateId }: { templateId?: string }) {
  const [t, api] = [useText(), useApi()];
  const [limit, setLimit] = useState(templateId ? 200 : 20);
  const runs = useLiveQuery({
    queryKey: ["runs", api.sid, limit],
    queryFn: () => api.runs(limit),
    placeholderData: keepPreviousData,
  });
  return (
    <Loaded query={runs}>
      {(all) => {
        const shown = all.filter((run) => !templateId || run.templateId === templateId);
        return (
          <>
            {shown.length ? (
              <RunList runs={shown} />
            ) : (
              <p className="dw-hint">{t("Nothing has run yet.", "还没有运行记录。")}</p>
            )}
            {all.length === limit && (
              <Button onClick={() => setLimit(limit * 2)}>{t("Show more", "显示更多")}</Button>
            )}
          </>
        );
      }}
    </Loaded>
  );
}
