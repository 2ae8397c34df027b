import { Tabs } from "radix-ui";
import { type ReactNode, useRef, useState } from "react";
import { DropArea } from "../ui/Files";
import { useText } from "../ui/language";
import { Badge, Boundary } from "../ui/States";
import { AskToSave, type Unsaved } from "../ui/Unsaved";
import type { AssetSearch } from "./api/routes";
import { AssetsTab } from "./assets/AssetsTab";
import { Connection } from "./Connection";
import { BringDialog } from "./library/BringDialog";
import { WorkflowsTab } from "./library/WorkflowsTab";
import { type Navigation, NavigationContext, type View } from "./navigation";
import { QueueTab, useActiveJobs } from "./queue/QueueTab";

/** The three tabs, as the page and the floating panel both show them. */
export function Studio({ paste }: { paste: "hover" | "last" }) {
  const t = useText();
  const [tab, setTab] = useState("workflows");
  // Its count tells two openings of one view apart.
  const [[view, opened], setView] = useState<[View | undefined, number]>([undefined, 0]);
  const [search, setSearch] = useState<AssetSearch>({});
  const [brought, setBrought] = useState<File[]>([]);
  const [leaving, setLeaving] = useState<{ then: () => void }>();
  const unsaved: Unsaved = useRef();
  const active = useActiveJobs().data?.total;

  const leave = (then: () => void) => (unsaved.current ? setLeaving({ then }) : then());
  const navigation: Navigation = {
    view,
    leave,
    open(next, isSaved) {
      const show = () => {
        setView(([, count]) => [next, count + 1]);
        setTab("workflows");
      };
      if (isSaved) show();
      else leave(show);
    },
    unsaved,
    showAssets(workflow) {
      setSearch({ workflow });
      setTab("assets");
    },
    bring: (files) => setBrought([...brought, ...files]),
  };
  const pane = (name: string, children: ReactNode) => (
    // The workflows stay while another tab is shown, with whatever was typed.
    <Tabs.Content
      value={name}
      className="dw-column cf-pane"
      forceMount={name === "workflows" || undefined}
      hidden={tab !== name}
      tabIndex={-1}
    >
      <Boundary>{children}</Boundary>
    </Tabs.Content>
  );

  return (
    <NavigationContext.Provider value={navigation}>
      <DropArea
        className="dw-column cf-studio"
        label={t(
          "Drop a canvas, a picture made by ComfyUI or a preset zip",
          "拖入画布、ComfyUI 生成的图片或预设包",
        )}
        paste={paste}
        onFiles={navigation.bring}
        onText={(text) =>
          text.trimStart().startsWith("{") &&
          navigation.bring([new File([text], t("Pasted.json", "粘贴的工作流.json"))])
        }
      >
        <Tabs.Root className="dw-column" value={tab} onValueChange={setTab}>
          <Tabs.List className="cf-tabs" aria-label="ComfyUI">
            <Tabs.Trigger value="workflows">{t("Workflows", "工作流")}</Tabs.Trigger>
            <Tabs.Trigger value="assets">{t("Assets", "资产")}</Tabs.Trigger>
            <Tabs.Trigger value="queue">
              {t("Queue", "队列")}
              {active ? <Badge tone="info">{active}</Badge> : null}
            </Tabs.Trigger>
          </Tabs.List>
          <Boundary>
            <Connection />
          </Boundary>
          {pane("workflows", <WorkflowsTab opened={opened} />)}
          {pane("assets", <AssetsTab search={search} onSearch={setSearch} />)}
          {pane("queue", <QueueTab />)}
        </Tabs.Root>
      </DropArea>
      {brought[0] && (
        <BringDialog
          key={brought[0].name + String(brought[0].lastModified)}
          file={brought[0]}
          onClose={() => setBrought((files) => files.slice(1))}
        />
      )}
      {leaving && (
        <AskToSave unsaved={unsaved} onLeave={leaving.then} onClose={() => setLeaving(undefined)}>
          {t("What you have typed is not saved yet.", "你输入的内容尚未保存。")}
        </AskToSave>
      )}
    </NavigationContext.Provider>
  );
}
