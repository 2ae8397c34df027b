// A client's side panel: a tab of DSH's right sidebar where there is one, and a drawer elsewhere.
import { useEffect } from "react";
import type { SidePanel } from "../contract";
import { IconButton } from "../ui/Button";
import { useLanguage, useText } from "../ui/language";
import { createStore, useStore } from "../ui/store";
import { appendToDraft } from "./composer";
import { Drawer } from "./Drawer";
import { type Context, type Disposer, type InConversation, type Sidebar, fill } from "./host";
import { Root, pageText } from "./Root";

const sidebar = createStore<Sidebar | undefined>(undefined);
/** The id of the panel in the drawer. */
const opened = createStore<string | undefined>(undefined);
/** An overlay is not told its conversation, so the header tells it. */
const shownConversation = createStore<string | undefined>(undefined);

interface Offer {
  ctx: Context;
  id: string;
  panel: SidePanel;
}

export function noteSidebar(ctx: Context) {
  ctx.effect(() => {
    sidebar.set(ctx);
    return () => sidebar.set(undefined);
  });
}

function Content({ ctx, panel, sessionId }: Offer & InConversation) {
  return (
    <panel.View
      key={sessionId}
      language={useLanguage()}
      conversation={sessionId}
      sendToChat={(text) => appendToDraft(ctx, sessionId, text)}
    />
  );
}

function Opener({ id, panel, sessionId }: Offer & InConversation) {
  const [t, host, isOpen] = [useText(), useStore(sidebar), useStore(opened) === id];
  useEffect(() => {
    shownConversation.set(sessionId);
    return () => shownConversation.set(undefined);
  }, [sessionId]);
  return (
    <IconButton
      icon={panel.icon}
      label={panel.label(t)}
      aria-expanded={host ? undefined : isOpen}
      onClick={() => (host ? host.sidebarRight.openTab(id) : opened.set(isOpen ? undefined : id))}
    />
  );
}

function InDrawer(offer: Offer) {
  const [t, sessionId] = [useText(), useStore(shownConversation)];
  if (useStore(opened) !== offer.id || !sessionId) return null;
  return (
    <Drawer title={offer.panel.label(t)} onClose={() => opened.set(undefined)}>
      <Content {...offer} sessionId={sessionId} />
    </Drawer>
  );
}

export function offerSidePanel(ctx: Context, id: string, panel: SidePanel): Disposer {
  const offer = { ctx, id, panel };
  const title = () => panel.label(pageText);
  const guide = [{ id, order: 100, title, icon: panel.icon }];
  let unregister: Disposer | undefined;
  const register = () => {
    unregister?.();
    unregister = sidebar.get()?.sidebarRightTabs.register({ id, kind: id, title, guide });
  };
  register();
  const disposers = [
    sidebar.subscribe(register),
    fill(ctx, "conversation.session.header.actions", { id }, ({ sessionId }: InConversation) => (
      <Root className="">
        <Opener {...offer} sessionId={sessionId} />
      </Root>
    )),
    fill(ctx, "sidebar.right.pane.tab", { key: id }, ({ sessionId }: InConversation) => (
      <Root className="dw-column dw-side-tab">
        <Content {...offer} sessionId={sessionId} />
      </Root>
    )),
    fill(ctx, "shell.overlay", { id }, () => (
      <Root className="">
        <InDrawer {...offer} />
      </Root>
    )),
    () => unregister?.(),
  ];
  return () => disposers.forEach((dispose) => dispose());
}
