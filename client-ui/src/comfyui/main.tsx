import type { PluginClient } from "../contract";
import { Card } from "./chat/Card";
import { highlight } from "./chat/result";
import { HeaderAction, Panel } from "./Panel";
import { Root, SettingsRoot } from "./Root";
import { Settings } from "./Settings";
import { Studio } from "./Studio";

const client: PluginClient = {
  title: "ComfyUI",
  Page: ({ language }) => (
    <Root language={language} className="dw-column">
      <Studio paste="last" />
    </Root>
  ),
  Settings: ({ language }) => (
    <SettingsRoot language={language}>
      <Settings />
    </SettingsRoot>
  ),
  HeaderAction: ({ language }) => (
    <Root language={language}>
      <HeaderAction />
    </Root>
  ),
  Overlay: ({ language }) => (
    <Root language={language}>
      <Panel />
    </Root>
  ),
  cards: { comfyui_run: Card, comfyui_workflow: Card, comfyui_job: Card },
  highlight,
};

export default client;
