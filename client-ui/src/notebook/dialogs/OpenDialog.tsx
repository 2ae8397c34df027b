import { useMutation } from "@tanstack/react-query";
import { CornerLeftUp, Folder, NotebookText } from "lucide-react";
import { useState } from "react";
import { Dialog } from "../../ui/Dialog";
import { Input } from "../../ui/Field";
import { useText } from "../../ui/language";
import { Failure, Loaded } from "../../ui/States";
import { useAnswer, useSession } from "../state/context";

export function OpenDialog({ onClose }: { onClose: () => void }) {
  const [t, session] = [useText(), useSession()];
  const [filter, setFilter] = useState("");
  const [trail, setTrail] = useState<string[]>([]);
  const listing = useAnswer("fs/list", { dir: trail.at(-1) });
  const open = useMutation({
    mutationFn: (path: string) => session.send("notebook/open", { path }),
    onSuccess: onClose,
  });
  const entries =
    listing.data?.entries.filter(({ rel }) => rel.toLowerCase().includes(filter.toLowerCase())) ??
    [];
  const choose = ({ path, dir }: { path: string; dir: boolean }) => {
    if (!dir) {
      open.mutate(path);
      return;
    }
    setTrail([...trail, path]);
    setFilter("");
  };
  const label = t("Filter, or type a path", "筛选，或输入路径");
  return (
    <Dialog title={t("Open a notebook", "打开笔记本")} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          const exact = entries.find(({ rel }) => rel === filter);
          const first = filter.endsWith(".ipynb") ? undefined : entries[0];
          choose(exact ?? first ?? { path: filter, dir: false });
        }}
      >
        <Input aria-label={label} placeholder={label} value={filter} onChange={setFilter} />
      </form>
      <div className="nb-list">
        {trail.length > 0 && (
          <button type="button" className="nb-item" onClick={() => setTrail(trail.slice(0, -1))}>
            <CornerLeftUp />
            {t("Back", "返回")}
          </button>
        )}
        <Loaded query={listing}>
          {({ truncated }) => (
            <>
              {entries.map((entry) => (
                <button
                  key={entry.path}
                  type="button"
                  className="nb-item"
                  onClick={() => choose(entry)}
                >
                  {entry.dir ? <Folder /> : <NotebookText />}
                  {entry.rel}
                </button>
              ))}
              {(truncated || entries.length === 0) && (
                <p className="dw-hint dw-padded">
                  {truncated
                    ? t(
                        "There are more. Open a folder, or type a path.",
                        "还有更多。请进入文件夹或输入路径。",
                      )
                    : t("No notebooks here.", "这里没有笔记本。")}
                </p>
              )}
            </>
          )}
        </Loaded>
      </div>
      <Failure error={open.error} />
    </Dialog>
  );
}
