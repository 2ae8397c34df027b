import { useMutation } from "@tanstack/react-query";
import { FileUp, History, PackageOpen, PackagePlus, Plus, RefreshCw } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { FileButton } from "../../ui/Files";
import { useText } from "../../ui/language";
import { Menu } from "../../ui/Menu";
import { useNavigation } from "../navigation";
import { ExportDialog } from "../presets/ExportDialog";
import { ImportDialog } from "../presets/ImportDialog";
import { VersionsDialog } from "./VersionsDialog";

export function Toolbar({ onRefresh }: { onRefresh: () => Promise<unknown> }) {
  const [t, { open, bring }] = [useText(), useNavigation()];
  const [dialog, setDialog] = useState<"export" | "import" | "deleted">();
  const [refresh, close] = [useMutation({ mutationFn: onRefresh }), () => setDialog(undefined)];
  return (
    <div className="cf-toolbar cf-library-tools">
      <Button icon={Plus} onClick={() => open({ kind: "new" })}>
        {t("New", "新建")}
      </Button>
      <FileButton icon={FileUp} multiple onFiles={bring}>
        {t("Import file", "导入文件")}
      </FileButton>
      <span className="dw-grow" />
      <IconButton
        icon={RefreshCw}
        label={t("Refresh", "刷新")}
        busy={refresh.isPending}
        onClick={() => refresh.mutate()}
      />
      <Menu
        label={t("Presets and more", "预设及更多")}
        items={[
          {
            label: t("Export presets", "导出预设"),
            icon: PackagePlus,
            run: () => setDialog("export"),
          },
          {
            label: t("Import presets", "导入预设"),
            icon: PackageOpen,
            run: () => setDialog("import"),
          },
          {
            label: t("Deleted workflows", "已删除的工作流"),
            icon: History,
            run: () => setDialog("deleted"),
          },
        ]}
      />
      {dialog === "export" && <ExportDialog onClose={close} />}
      {dialog === "import" && <ImportDialog onClose={close} />}
      {dialog === "deleted" && <VersionsDialog onClose={close} />}
    </div>
  );
}
