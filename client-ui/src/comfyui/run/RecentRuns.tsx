import { useDateFormat } from "../../ui/format";
import { useText } from "../../ui/language";
import { useLiveQuery } from "../api/live";
import { api } from "../api/routes";
import { Preview } from "../media/Preview";

export function RecentRuns({
  workflow,
  current,
  onChoose,
}: {
  workflow: string;
  current?: string;
  onChoose: (promptId: string) => void;
}) {
  const [t, date] = [useText(), useDateFormat()];
  const { data } = useLiveQuery({
    queryKey: ["assets", "recent", workflow],
    queryFn: () => api.assets({ workflow, limit: 12 }),
  });
  return (
    <div
      className="cf-recent"
      role="group"
      aria-label={t("Earlier results", "之前的结果")}
      hidden={!data?.total}
    >
      {data?.assets.map(({ promptId, ts, media }) => (
        <button
          key={promptId}
          type="button"
          aria-label={date(ts)}
          title={date(ts)}
          aria-current={promptId === current}
          onClick={() => onChoose(promptId)}
        >
          <Preview file={media[0]} />
        </button>
      ))}
    </div>
  );
}
