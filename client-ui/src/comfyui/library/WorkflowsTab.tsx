import { Workflow } from "lucide-react";
import { type ReactNode, Suspense, lazy } from "react";
import { useText } from "../../ui/language";
import { Boundary, Empty, Loaded, Loading } from "../../ui/States";
import { useLiveQuery } from "../api/live";
import { api } from "../api/routes";
import type { Item } from "../api/types";
import { LoadArea } from "../inputs/LoadArea";
import { type View, useNavigation } from "../navigation";
import { RunView } from "../run/RunView";
import { Detail } from "./Detail";
import { Library } from "./Library";

const Editor = lazy(() => import("../editor/Editor"));
const PackEditor = lazy(() => import("../pack/PackEditor"));
const CanvasView = lazy(() => import("../canvas/CanvasView"));

/** `opened` changes whenever a view is opened. */
export function WorkflowsTab({ opened }: { opened: number }) {
  const [t, { view }] = [useText(), useNavigation()];
  return (
    <div className="cf-workflows" data-detail={!!view}>
      <div className="cf-side">
        <Boundary>
          <Library />
        </Boundary>
        <Boundary>
          <LoadArea />
        </Boundary>
      </div>
      <div className="cf-detail">
        <Boundary key={opened}>
          <Suspense fallback={<Loading />}>
            {view ? (
              <Opened view={view} />
            ) : (
              <Empty icon={Workflow} title={t("Choose a workflow to run", "选择一个工作流来运行")}>
                <p>
                  {t(
                    "Or drop or paste a canvas, a picture made by ComfyUI or a preset zip anywhere here.",
                    "也可以在任意位置拖入或粘贴画布、ComfyUI 生成的图片或预设包。",
                  )}
                </p>
              </Empty>
            )}
          </Suspense>
        </Boundary>
      </div>
    </div>
  );
}

function Opened({ view }: { view: View }) {
  switch (view.kind) {
    case "run":
      return (
        <WithItem id={view.id}>{(item) => <RunView item={item} starts={view.starts} />}</WithItem>
      );
    case "edit":
      return <WithItem id={view.id}>{(item) => <Editor initial={item} />}</WithItem>;
    case "pack":
      return <WithItem id={view.id}>{(item) => <PackEditor item={item} />}</WithItem>;
    case "new":
      return <Editor initial={view} />;
    case "canvas":
      return <CanvasView file={view.file} />;
  }
}

function WithItem({ id, children }: { id: string; children: (item: Item) => ReactNode }) {
  // An editor must never start from a copy that is out of date.
  const query = useLiveQuery({
    queryKey: ["library", "item", id],
    queryFn: () => api.item(id),
    gcTime: 0,
  });
  const content = <Loaded query={query}>{children}</Loaded>;
  return query.error && !query.data ? <Detail title={id}>{content}</Detail> : content;
}
