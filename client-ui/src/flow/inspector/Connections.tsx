import { ArrowRight, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Select } from "../../ui/Field";
import { useText } from "../../ui/language";
import { useEditing } from "../editor/context";
import { kindOf, portsOf } from "../nodes/shapes";
import { connect, disconnect } from "../template/edit";
import { DEFAULT_PORT, type Step, nameOf, stepsOf, wiresOf } from "../template/read";

/** All that dragging between ports does, for the keyboard. */
export function Connections({ step }: { step: Step }) {
  const [t, { template, catalog, edit }] = [useText(), useEditing()];
  const wires = wiresOf(template);
  return (
    <div className="dw-stack dw-tight">
      <ul>
        {wires
          .filter(({ source, target }) => source === step.id || target === step.id)
          .map(({ index, source, port, target }) => (
            <li key={index} className="dw-row dw-tight">
              <span className="dw-clip">{source}</span>
              {port !== DEFAULT_PORT && <span className="dw-badge">{port}</span>}
              <ArrowRight />
              <span className="dw-grow dw-clip">{target}</span>
              <IconButton
                icon={X}
                label={t(`Disconnect ${source} from ${target}`, `断开 ${source} 与 ${target}`)}
                onClick={() => edit((it) => disconnect(it, index))}
              />
            </li>
          ))}
      </ul>
      {portsOf(catalog, step, wires).map((port) => (
        <NewConnection key={port} step={step} port={port} />
      ))}
    </div>
  );
}

function NewConnection({ step, port }: { step: Step; port: string }) {
  const [t, { template, catalog, edit }] = [useText(), useEditing()];
  const [target, setTarget] = useState("");
  const targets = stepsOf(template).filter(
    ({ id, uses }) => id !== step.id && kindOf(catalog, uses)?.role !== "start",
  );
  const label = t(`From ${port} to…`, `从 ${port} 连到…`);
  return (
    <form
      className="dw-row dw-tight"
      aria-label={port}
      onSubmit={(event) => {
        event.preventDefault();
        edit((it) => connect(it, step.id, port, target));
        setTarget("");
      }}
    >
      <Select
        aria-label={label}
        required
        options={[["", label], ...targets.map((it) => [it.id, nameOf(it)] as const)]}
        value={target}
        onChange={setTarget}
      />
      <Button type="submit">{t("Connect", "连接")}</Button>
    </form>
  );
}
