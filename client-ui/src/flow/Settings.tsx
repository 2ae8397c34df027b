import { useText } from "../ui/language";
import { SettingsForm } from "../ui/SettingsForm";
import { PREFIX } from "./api/routes";

export function Settings() {
  const t = useText();
  return (
    <SettingsForm
      url={`${PREFIX}/config`}
      usual={3}
      texts={() => ({
        maxActiveRuns: [
          t("Runs at once", "同时运行数"),
          t("Further runs wait their turn.", "更多的运行会排队等待。"),
        ],
        retentionDays: [
          t("Days to keep runs", "运行保留天数"),
          t("Only finished runs are removed.", "只清理已结束的运行。"),
        ],
        autoRecover: [
          t("Recover runs", "自动恢复"),
          t("Go on with unfinished runs after a restart.", "重启后继续未完成的运行。"),
        ],
        agentTool: [
          t("Agent tool", "智能体工具"),
          t("The tool that agent nodes call.", "智能体节点调用的工具。"),
        ],
        ceilings: [
          t("Ceilings", "上限"),
          t("The highest limits that a workflow may state.", "工作流可声明的最高限额。"),
        ],
      })}
    />
  );
}
