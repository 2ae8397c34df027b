import { NotebookPen } from "lucide-react";
import { Suspense, lazy, useEffect, useRef, useState } from "react";
import type { PluginClient, SidePanelProps } from "../contract";

const Root = lazy(() => import("./Root"));

/** The panel's code is large, so it loads only once the panel is on screen. */
function View(props: SidePanelProps) {
  const element = useRef<HTMLDivElement>(null);
  const [isShown, setShown] = useState<boolean>();
  useEffect(() => {
    const observer = new IntersectionObserver((entries) =>
      setShown((before) => (entries.at(-1)?.isIntersecting ? true : before && false)),
    );
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, []);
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
