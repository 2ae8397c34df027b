import { NotebookPen } from "lucide-react";
import { useMemo, useRef } from "react";
import type { SidePanelProps } from "../contract";
import { useLatest } from "../ui/hooks";
import { useText } from "../ui/language";
import { Empty, Loading } from "../ui/States";
import { useStore } from "../ui/store";
import { Notices } from "./bars/Notices";
import { TabStrip } from "./bars/TabStrip";
import { Toolbar } from "./bars/Toolbar";
import { CellList } from "./cells/CellList";
import { type Commands, CommandsContext } from "./commands/context";
import { CommandButton } from "./commands/controls";
import { handlersFor } from "./commands/handlers";
import { useKeys } from "./commands/useKeys";
import { Dialogs } from "./dialogs/Dialogs";
import { FindBar } from "./find/FindBar";
import { Outline } from "./outline/Outline";
import { usePart, useSession, useView } from "./state/context";

function Welcome() {
  const t = useText();
  return (
    <Empty icon={NotebookPen} title={t("No notebook is open", "没有打开的笔记本")}>
      <p>
        {t(
          "You and the agent share its cells and its kernel.",
          "你和智能体共用同样的单元格和内核。",
        )}
      </p>
      <div className="dw-row">
        <CommandButton id="new" look="primary" hasText />
        <CommandButton id="open" hasText />
      </div>
    </Empty>
  );
}

function Body() {
  const { link } = useSession();
  const [notebook, error] = [usePart(link.state, (state) => state?.notebook), useStore(link.error)];
  const [find, hasOutline] = [useView((view) => view.find), useView((view) => view.hasOutline)];
  return (
    <>
      {notebook && (
        <>
          <Toolbar />
          <TabStrip />
          {find && <FindBar cells={notebook.cells} find={find} />}
        </>
      )}
      <Notices />
      {notebook ? (
        <div className="nb-body">
          {hasOutline && <Outline cells={notebook.cells} />}
          <CellList key={notebook.key} notebook={notebook} />
        </div>
      ) : notebook === null ? (
        <Welcome />
      ) : (
        !error && <Loading />
      )}
    </>
  );
}

export function Panel({ isShown, sendToChat }: SidePanelProps & { isShown: boolean }) {
  const [t, session, element] = [useText(), useSession(), useRef<HTMLElement>(null)];
  const [handlers, hasChat] = [useLatest(handlersFor(session, sendToChat)), !!sendToChat];
  const commands = useMemo<Commands>(
    () => ({ hasChat, run: (id, text) => session.attempt(() => handlers.current[id](text)) }),
    [session, handlers, hasChat],
  );
  useKeys(element, isShown, session, commands.run);
  return (
    <CommandsContext.Provider value={commands}>
      <section ref={element} className="dw-column nb-panel" aria-label={t("Notebook", "笔记本")}>
        <Body />
        <Dialogs />
      </section>
    </CommandsContext.Provider>
  );
}
