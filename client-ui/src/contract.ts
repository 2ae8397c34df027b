// What a plugin's client gives to the page that holds it. Its module's default export is a `PluginClient`.

import type { LucideIcon } from "lucide-react";
import type { ComponentType } from "react";
import type { Language, Text } from "./ui/language";

export interface SlotProps {
  /** The page's language. Without it the client keeps its own. */
  language?: Language;
  /** DSH's conversation, in a card, in the header and in a side panel. */
  conversation?: string;
}

export interface CardProps extends SlotProps {
  /** JSON, which may be cut off while the model is still writing it. */
  argumentsText: string;
  /** Absent while the call runs. */
  result?: { failed: boolean; text: string; structured?: unknown };
}

export interface SidePanelProps extends SlotProps {
  /** Adds text after what the user has typed into the chat. It throws if it cannot. */
  sendToChat?: (text: string) => void;
}

/** A view beside a conversation. The host gives it a place and a button that opens it. */
export interface SidePanel {
  icon: LucideIcon;
  label: (t: Text) => string;
  View: ComponentType<SidePanelProps>;
}

/** A view in place of the conversation. The host gives it an entry in its navigation. */
export interface MainPanel {
  /** In DSH its key is `dsh-<the plugin's name>:<id>`. */
  id: string;
  /** Among the host's other entries. */
  order: number;
  icon: LucideIcon;
  label: (t: Text) => string;
  /** It is unmounted when the user leaves it. */
  View: ComponentType<SlotProps>;
}

export interface PluginClient {
  title: string;
  Page: ComponentType<SlotProps>;
  /** In place of the form that is made from the settings' schema. */
  Settings?: ComponentType<SlotProps>;
  HeaderAction?: ComponentType<SlotProps>;
  /** It floats above the page, and positions itself. */
  Overlay?: ComponentType<SlotProps>;
  sidePanel?: SidePanel;
  mainPanel?: MainPanel;
  /** By the name of the tool whose calls each shows. */
  cards?: Record<string, ComponentType<CardProps>>;
  /** Names a result whose card must stay in sight where the host folds cards away. Of two with one name, the later stays. */
  highlight?: (structured: unknown) => string | undefined;
}
