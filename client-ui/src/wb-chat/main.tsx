import { MessagesSquare } from "lucide-react";
import { Suspense, lazy, useRef } from "react";
import type { PluginClient, SlotProps } from "../contract";
import { useShown } from "../ui/hooks";

const Root = lazy(() => import("./Root"));

/** Nothing is loaded, and the app is not looked for, until the panel is on screen. */
function View({ language = "en" }: SlotProps) {
  const element = useRef<HTMLDivElement>(null);
  const isShown = useShown(element);
  return (
    <div ref={element} className="dw-column">
      <Suspense>{isShown !== undefined && <Root language={language} isShown={isShown} />}</Suspense>
    </div>
  );
}

const client: PluginClient = {
  title: "WB chat",
  Page: View,
  mainPanel: {
    id: "wb",
    order: 40,
    icon: MessagesSquare,
    label: (t) => t("WB chat", "WB 对话"),
    View,
  },
};

export default client;
