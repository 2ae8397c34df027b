import { Ellipsis, RotateCcw } from "lucide-react";
import { memo } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { useStore } from "../../ui/store";
import { AiMenu } from "../ai/AiMenu";
import { CommandButton, CommandItems, Divider, Dropdown } from "../commands/controls";
import { usePart, useSession, useView } from "../state/context";
import { KernelMenu } from "./KernelMenu";

function FileName() {
  const [t, session] = [useText(), useSession()];
  const [tab, isLive] = [
    usePart(session.link.state, () => session.tab),
    useStore(session.link.isLive),
  ];
  const sync = isLive ? t("In sync", "已同步") : t("Reconnecting", "正在重连");
  return (
    <div className="nb-group nb-file">
      <span
        className="nb-dot"
        data-tone={isLive ? "good" : "warning"}
        role="img"
        aria-label={sync}
        title={sync}
      />
      <strong className="dw-clip" title={tab?.path ?? undefined}>
        {tab?.title}
      </strong>
      {tab?.dirty && <span className="dw-badge">{t("Unsaved", "未保存")}</span>}
      <CommandButton id="save" />
    </div>
  );
}

export const Toolbar = memo(function Toolbar() {
  const [t, hasOutline] = [useText(), useView((view) => !!view.hasOutline)];
  return (
    <div className="nb-bar nb-toolbar">
      <FileName />
      <div className="nb-group nb-tools">
        <CommandButton id="runAll" />
        <CommandButton id="interrupt" />
        <Dropdown button={<IconButton icon={RotateCcw} label={t("Restart", "重启")} />}>
          <CommandItems ids={["restart", "restartAndClear", "restartAndRunAll"]} />
        </Dropdown>
        <CommandButton id="clearAll" />
        <hr />
        <CommandButton id="addCode" />
        <CommandButton id="addMarkdown" />
        <CommandButton id="addShell" />
        <hr />
        <CommandButton id="outline" aria-expanded={hasOutline} />
        <CommandButton id="find" />
        <AiMenu />
      </div>
      <div className="nb-group nb-corner">
        <KernelMenu />
        <Dropdown button={<IconButton icon={Ellipsis} label={t("More", "更多")} />}>
          <CommandItems ids={["new", "open", "save", "saveAs"]} />
          <Divider />
          <CommandItems ids={["undelete", "keys"]} />
        </Dropdown>
      </div>
    </div>
  );
});
