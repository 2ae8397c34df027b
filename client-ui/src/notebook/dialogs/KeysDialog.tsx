import { Dialog } from "../../ui/Dialog";
import { useText } from "../../ui/language";
import { COMMANDS } from "../commands/commands";
import { KEYS, shortcutOf } from "../commands/keys";

export function KeysDialog({ onClose }: { onClose: () => void }) {
  const t = useText();
  const groups = [
    ["both", t("In any cell", "在任何单元格中")],
    ["edit", t("While editing", "编辑时")],
    ["command", t("Outside the editor", "退出编辑后")],
  ] as const;
  return (
    <Dialog title={t("Keyboard shortcuts", "快捷键")} onClose={onClose}>
      {groups.map(([group, title]) => {
        const keys = KEYS.filter(
          ([, contexts]) => (contexts.length > 1 ? "both" : contexts[0]) === group,
        );
        return (
          <table key={group} className="nb-table">
            <tbody>
              <tr>
                <th colSpan={2}>{title}</th>
              </tr>
              {[...new Set(keys.map(([, , id]) => id))].map((id) => (
                <tr key={id}>
                  <td>{t(...COMMANDS[id].label)}</td>
                  <td>
                    <kbd>{shortcutOf(id)}</kbd>
                  </td>
                </tr>
              ))}
            </tbody>
          </table>
        );
      })}
    </Dialog>
  );
}
