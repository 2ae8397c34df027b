// One plugin's client in DSH's slots.
import type { CardProps, PluginClient } from "../contract";
import type { Listed } from "../shell/types";
import { createStore } from "../ui/store";
import { type Context, type Disposer, type InConversation, fill } from "./host";
import { offerMainPanel } from "./mainPanel";
import { Root } from "./Root";
import { offerSidePanel } from "./sidePanel";

/** A call. It has `call` and the fields after that once it has finished. */
interface Block {
  argsRaw?: string;
  call?: { argsRaw: string } | null;
  content?: { text?: string }[];
  isError?: boolean;
  meta?: unknown;
}

export const clients = createStore<PluginClient[]>([]);

function cardProps({ argsRaw, call, content, isError, meta }: Block): CardProps {
  const text = content?.flatMap((part) => part.text ?? []).join("\n");
  return {
    argumentsText: call?.argsRaw ?? argsRaw ?? "",
    result: text === undefined ? undefined : { failed: !!isError, text, structured: meta },
  };
}

export function mount(
  ctx: Context,
  { name: id, isBuiltIn }: Listed,
  client: PluginClient,
): Disposer {
  const { Page, Settings, HeaderAction, Overlay, sidePanel, mainPanel, cards = {} } = client;
  const section = { id, order: 100, label: () => client.title };
  const filled = [
    Settings && fill(ctx, "settings.section", section, () => <Settings />),
    !isBuiltIn &&
      fill(ctx, "settings.section", { ...section, id: `dsh-wasm.${id}` }, () => (
        <Root>
          <Page />
        </Root>
      )),
    HeaderAction &&
      fill(ctx, "conversation.session.header.actions", { id }, ({ sessionId }: InConversation) => (
        <HeaderAction conversation={sessionId} />
      )),
    Overlay && fill(ctx, "shell.overlay", { id: `${id}.panel` }, () => <Overlay />),
    sidePanel && offerSidePanel(ctx, `dsh-wasm.${id}`, sidePanel),
    mainPanel && offerMainPanel(ctx, `dsh-${id}:${mainPanel.id}`, mainPanel),
    ...Object.entries(cards).map(([key, Card]) =>
      fill(
        ctx,
        "tool.call.toolview",
        { key },
        ({ block, sessionId }: InConversation & { block: Block }) => (
          <Card {...cardProps(block)} conversation={sessionId} />
        ),
      ),
    ),
  ];
  clients.set([...clients.get(), client]);
  return () => {
    filled.forEach((dispose) => dispose && dispose());
    clients.set(clients.get().filter((other) => other !== client));
  };
}
