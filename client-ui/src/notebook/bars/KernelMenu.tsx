import { ChevronDown } from "lucide-react";
import { Button } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Failure, type Tone } from "../../ui/States";
import type { Kernel } from "../api/types";
import { Caption, CommandItems, Divider, Dropdown, Option } from "../commands/controls";
import { useAnswer, useNotebook, useSession } from "../state/context";

const STATES: Record<Kernel["state"], [english: string, chinese: string, tone?: Tone]> = {
  off: ["Not started", "未启动"],
  starting: ["Starting", "启动中", "warning"],
  idle: ["Idle", "空闲", "good"],
  busy: ["Busy", "忙碌", "info"],
  dead: ["Stopped", "已停止", "danger"],
  terminating: ["Stopping", "停止中", "warning"],
};

function Interpreters({ current }: { current: Kernel["id"] }) {
  const [t, session, { data, error, isPending }] = [useText(), useSession(), useAnswer("kernels")];
  return (
    <>
      <Caption>
        {isPending ? t("Looking for interpreters…", "正在查找解释器…") : t("Interpreter", "解释器")}
      </Caption>
      {data?.kernels.map(({ id, name, python, hasIpykernel }) => (
        <Option
          key={id}
          isChosen={id === current}
          disabled={hasIpykernel === false}
          detail={python}
          onChoose={() =>
            id !== current && session.attempt(() => session.send("kernel/select", { kernelId: id }))
          }
        >
          {name}
          {hasIpykernel === false && t(" (no ipykernel)", "（没有 ipykernel）")}
        </Option>
      ))}
      <Failure error={error} />
    </>
  );
}

export function KernelMenu() {
  const [t, kernel, cwd] = [useText(), useNotebook((it) => it.kernel), useNotebook((it) => it.cwd)];
  if (!kernel) return null;
  const [english, chinese, tone] = STATES[kernel.state];
  const text = [t(english, chinese), kernel.name].filter(Boolean).join(" · ");
  const button = (
    <Button look="quiet" className="nb-kernel" aria-label={t(`Kernel: ${text}`, `内核：${text}`)}>
      <span className="nb-dot" data-tone={tone} />
      <span className="dw-clip">
        {t(english, chinese)}
        {kernel.name && <span className="nb-kernel-name"> · {kernel.name}</span>}
      </span>
      <ChevronDown />
    </Button>
  );
  return (
    <Dropdown button={button}>
      <Interpreters current={kernel.id} />
      <Divider />
      <Caption>{cwd}</Caption>
      <CommandItems ids={["directory", "variables", "diagnostics"]} />
    </Dropdown>
  );
}
