import { NotebookPen } from "lucide-react";
import { Suspense, lazy, useRef } from "react";
import type { PluginClient, SidePanelProps } from "../contract";
import { useShown } from "../ui/hooks";

const Root = lazy(() => import("./Root"));

/** The panel's code is large, so it loads only once the panel is on screen. */
function View(props: SidePanelProps) {
  const element = useRef<HTMLDivElement>(null);
  const isShown = useShown(element);
  return (
    <div ref={element} className="dw-column">
      <Suspense>{isShown !== undefined && <Root {...props} isShown={isShown} />}</Suspense>
    </div>
  );
}

const client: PluginClient = {
  title: "Notebook",
  Page: View,
  sidePanel: { icon: NotebookPen, label: (t) => t("Notebook", "笔记本"), View },
};

export default client;
