import { X } from "lucide-react";
import { memo } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { hasCode } from "../api/routes";
import type { Tab } from "../api/types";
import { CommandButton } from "../commands/controls";
import { usePart, useSession } from "../state/context";

export const TabStrip = memo(function TabStrip() {
  const [t, session] = [useText(), useSession()];
  const tabs = usePart(session.link.state, (state) => state?.tabs);
  const active = usePart(session.link.state, (state) => state?.active);
  const close = (tab: Tab) =>
    session.send("notebook/close", { key: tab.key }).catch((error: unknown) => {
      if (!hasCode(error, "UNSAVED")) throw error;
      session.show({ question: { kind: "close", tab } });
    });
  return (
    <nav className="nb-bar nb-tabs" aria-label={t("Open notebooks", "已打开的笔记本")}>
      <ul>
        {tabs?.map((tab) => (
          <li key={tab.key}>
            <button
              type="button"
              className="dw-row nb-tab"
              title={tab.path ?? undefined}
              aria-current={tab.key === active}
              onClick={() =>
                session.attempt(() => session.send("notebook/activate", { key: tab.key }))
              }
            >
              <span className="dw-clip">{tab.title}</span>
              {tab.dirty && <span className="nb-dot" title={t("Unsaved", "未保存")} />}
            </button>
            <IconButton
              icon={X}
              label={t(`Close ${tab.title}`, `关闭 ${tab.title}`)}
              onClick={() => session.attempt(() => close(tab))}
            />
          </li>
        ))}
      </ul>
      <CommandButton id="new" />
      <CommandButton id="open" />
    </nav>
  );
});
