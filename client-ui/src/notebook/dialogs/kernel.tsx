import { useState } from "react";
import { Ask, Dialog } from "../../ui/Dialog";
import { Field, Input } from "../../ui/Field";
import { toJson } from "../../ui/json";
import { useText } from "../../ui/language";
import { Loaded, Notice } from "../../ui/States";
import { useAnswer, useSession } from "../state/context";

export function DirectoryDialog({ onClose }: { onClose: () => void }) {
  const [t, session] = [useText(), useSession()];
  const [dir, setDir] = useState(session.notebook?.cwd ?? "");
  const run = () => session.send("notebook/setCwd", { dir });
  return (
    <Ask
      title={t("Working directory", "工作目录")}
      onClose={onClose}
      choices={[{ label: t("Change", "更改"), look: "primary", run }]}
    >
      <Field
        label={t("Folder", "文件夹")}
        hint={t("The kernel restarts, and its variables are lost.", "内核会重启，变量会丢失。")}
      >
        {(control) => <Input {...control} required value={dir} onChange={setDir} />}
      </Field>
    </Ask>
  );
}

export function VariablesDialog({ onClose }: { onClose: () => void }) {
  const t = useText();
  return (
    <Dialog title={t("Variables", "变量")} size="medium" onClose={onClose}>
      <Loaded query={useAnswer("vars")}>
        {({ vars, stale }) => (
          <>
            {stale && (
              <Notice>
                {t("The kernel is busy, so these are from before.", "内核正忙，以下是之前的值。")}
              </Notice>
            )}
            <table className="nb-table" hidden={vars.length === 0}>
              <thead>
                <tr>
                  <th>{t("Name", "名称")}</th>
                  <th>{t("Type", "类型")}</th>
                  <th>{t("Value", "值")}</th>
                </tr>
              </thead>
              <tbody className="dw-mono">
                {vars.map(({ name, type, repr }) => (
                  <tr key={name}>
                    <td>{name}</td>
                    <td>{type}</td>
                    <td>{repr}</td>
                  </tr>
                ))}
              </tbody>
            </table>
            {vars.length === 0 && (
              <p className="dw-hint">{t("There are none yet.", "还没有变量。")}</p>
            )}
          </>
        )}
      </Loaded>
    </Dialog>
  );
}

export function DiagnosticsDialog({ onClose }: { onClose: () => void }) {
  return (
    <Dialog title={useText()("Diagnostics", "诊断")} size="medium" onClose={onClose}>
      <Loaded query={useAnswer("diagnostics")}>
        {({ fix, ...facts }) => (
          <>
            {fix && <Notice>{fix}</Notice>}
            <pre className="nb-text">{toJson(facts, 2)}</pre>
          </>
        )}
      </Loaded>
    </Dialog>
  );
}
