// The parts of DSH's page that we use.
import type { ComponentType } from "react";

export type Disposer = () => unknown;

export interface SlotOptions {
  id?: string;
  key?: string;
  order?: number;
  label?: () => string;
  select?: (props: never) => unknown;
}

export interface InConversation {
  sessionId: string;
}

export interface Sidebar {
  sidebarRight: { openTab: (kind: string) => void };
  sidebarRightTabs: { register: (definition: object) => Disposer };
}

/** Only newer hosts have a right sidebar. */
export interface Context extends Sidebar {
  slots: {
    inject: (name: string, register: () => Disposer) => Disposer;
    register: (
      options: SlotOptions & { name: string },
      Component: ComponentType<never>,
    ) => Disposer;
  };
  /** Only where DSH folds finished cards away. */
  uiConversation: { events: { register: (definition: object) => Disposer } };
  inject: (names: string[], use: (ctx: Context) => void) => void;
  get: (service: string) => unknown;
  effect: (start: () => Disposer) => void;
}

/** A slot that this host lacks stays empty. */
export function fill(
  ctx: Context,
  name: string,
  options: SlotOptions,
  Component: ComponentType<never>,
): Disposer {
  return ctx.slots.inject(name, () => ctx.slots.register({ name, ...options }, Component));
}
