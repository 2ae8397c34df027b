// A client's main panel: a page with an icon in DSH's sidebar, or else a cover over the whole window.
import { X } from "lucide-react";
import { FocusScope } from "radix-ui/internal";
import type { MainPanel } from "../contract";
import { Button, IconButton } from "../ui/Button";
import { useLanguage, useText } from "../ui/language";
import { type Store, createStore, useStore } from "../ui/store";
import { type Context, type Disposer, fill } from "./host";
import { Root, pageText } from "./Root";

interface Offer {
  panel: MainPanel;
  isOpen: Store<boolean>;
}

function Content({ panel }: { panel: MainPanel }) {
  return <panel.View language={useLanguage()} />;
}

function Opener({ panel, isOpen, wide }: Offer & { wide: boolean }) {
  const label = panel.label(useText());
  return (
    <Button
      icon={panel.icon}
      title={label}
      aria-label={wide ? undefined : label}
      aria-haspopup="dialog"
      onClick={() => isOpen.set(true)}
    >
      {wide && label}
    </Button>
  );
}

/** The focus goes round in it, but is not trapped: the client's own dialogs lie outside it. */
function Cover({ panel, isOpen }: Offer) {
  const t = useText();
  if (!useStore(isOpen)) return null;
  return (
    <FocusScope.Root loop className="dw-cover dw-column" role="dialog" aria-label={panel.label(t)}>
      <div className="dw-drawer-head dw-row">
        <strong className="dw-grow">{panel.label(t)}</strong>
        <IconButton icon={X} label={t("Close", "关闭")} onClick={() => isOpen.set(false)} />
      </div>
      <Content panel={panel} />
    </FocusScope.Root>
  );
}

/** Both or neither, and the page first: an icon without its page breaks DSH's layout. */
function registerPair({ slots }: Context, key: string, panel: MainPanel): Disposer {
  const removePage = slots.register({ name: "main", key }, () => (
    <Root className="dw-column dw-main-panel">
      <Content panel={panel} />
    </Root>
  ));
  try {
    const removeIcon = slots.register(
      {
        name: "sidebar.panellist",
        id: key,
        order: panel.order,
        label: () => panel.label(pageText),
      },
      ({ size }: { size: number }) => <panel.icon size={size} strokeWidth={1.6} />,
    );
    return () => [removeIcon(), removePage()];
  } catch (error) {
    removePage();
    throw error;
  }
}

function offerCover(ctx: Context, id: string, panel: MainPanel): Disposer {
  const offer = { panel, isOpen: createStore(false) };
  const disposers = [
    fill(ctx, "shell.overlay", { id }, () => (
      <Root className="">
        <Cover {...offer} />
      </Root>
    )),
    fill(
      ctx,
      "sidebar.footer.action",
      { id, order: panel.order },
      ({ wide }: { wide: boolean }) => (
        <Root className="dw-cover-opener">
          <Opener {...offer} wide={wide} />
        </Root>
      ),
    ),
  ];
  return () => disposers.forEach((dispose) => dispose());
}

/** A host does not say that it lacks a slot, so the cover stands until the pair is in place. */
export function offerMainPanel(ctx: Context, key: string, panel: MainPanel): Disposer {
  const removeCover = offerCover(ctx, key, panel);
  const removePair = ctx.slots.inject("sidebar.panellist", () => {
    try {
      const remove = registerPair(ctx, key, panel);
      removeCover();
      return remove;
    } catch (error) {
      console.warn(`DSH did not take the panel ${key}.`, error);
      return () => undefined;
    }
  });
  return () => [removePair(), removeCover()];
}
