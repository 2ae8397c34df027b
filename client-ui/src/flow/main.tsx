import { lazy, Suspense } from "react";
import type { PluginClient } from "../contract";
import { Loading } from "../ui/States";
import { Card, highlight } from "./chat/Card";
import { HeaderAction, Overlay } from "./chat/Overlay";
import { Root, SettingsRoot } from "./Root";
import { Settings } from "./Settings";

export { registerNode } from "./nodes/registry";

const Studio = lazy(() => import("./Studio"));

const client: PluginClient = {
  title: "Flow",
  Page: ({ language }) => (
    <Root language={language} className="dw-column">
      <Suspense fallback={<Loading />}>
        <Studio />
      </Suspense>
    </Root>
  ),
  Settings: ({ language }) => (
    <SettingsRoot language={language}>
      <Settings />
    </SettingsRoot>
  ),
  HeaderAction,
  Overlay,
  cards: { workflow_run: Card, workflow_rerun: Card, workflow_run_control: Card },
  highlight,
};

export default client;
