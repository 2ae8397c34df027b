import {
  Bot,
  Braces,
  Flag,
  Layers,
  ListTree,
  Play,
  Repeat,
  Sparkles,
  Split,
  Timer,
  UserCheck,
  Wrench,
} from "lucide-react";
import { type Step, textAt } from "../template/read";
import { ChildForm, ToolForm } from "./forms";
import { type NodeExtension, registerDefault } from "./registry";
import { TOOL } from "./shapes";

const showing =
  (...keys: string[]) =>
  ({ step }: { step: Step }) =>
    keys
      .map((key) => textAt(step.config, key))
      .filter(Boolean)
      .join(" @ ") || step.uses;

const CHILD = { Summary: showing("templateId", "revision"), Form: ChildForm };

const BUILT_IN: Record<string, NodeExtension> = {
  "core.start@1": {
    icon: Play,
    texts: (t) => [t("Start", "开始"), t("Gives the workflow's inputs", "提供工作流的输入")],
  },
  "core.end@1": {
    icon: Flag,
    texts: (t) => [t("End", "结束"), t("Collects the results", "汇总结果")],
  },
  "core.condition@1": {
    icon: Split,
    Summary: showing("operator"),
    texts: (t) => [t("Condition", "条件"), t("Chooses a branch", "选择一个分支")],
  },
  "core.script@1": {
    icon: Braces,
    Summary: showing("source"),
    texts: (t) => [t("Script", "脚本"), t("Reshapes data", "用表达式整理数据")],
  },
  "core.wait@1": {
    icon: Timer,
    Summary: showing("signal", "ms"),
    texts: (t) => [t("Wait", "等待"), t("For a time or a signal", "等待一段时间或一个信号")],
  },
  "dsh.human-approval@1": {
    icon: UserCheck,
    Summary: showing("reason"),
    texts: (t) => [t("Approval", "审批"), t("A person decides", "由人来决定")],
  },
  "dsh.llm@1": {
    icon: Sparkles,
    Summary: showing("prompt"),
    texts: (t) => [t("Model", "模型"), t("One call, without tools", "调用一次模型，不带工具")],
  },
  "dsh.agent@1": {
    icon: Bot,
    Summary: showing("prompt"),
    texts: (t) => [t("Agent", "智能体"), t("Hands a task to a subagent", "把任务交给子智能体")],
  },
  [TOOL]: {
    icon: Wrench,
    Summary: showing("name"),
    Form: ToolForm,
    texts: (t) => [t("Tool", "工具"), t("Calls a tool", "调用一个工具")],
  },
  "core.subworkflow@1": {
    ...CHILD,
    icon: Layers,
    texts: (t) => [
      t("Subworkflow", "子工作流"),
      t("Runs a published workflow", "运行已发布的工作流"),
    ],
  },
  "core.foreach@1": {
    ...CHILD,
    icon: ListTree,
    texts: (t) => [t("For each", "遍历"), t("Runs a workflow per item", "对每一项运行工作流")],
  },
  "core.loop@1": {
    ...CHILD,
    icon: Repeat,
    texts: (t) => [t("Loop", "循环"), t("Repeats a workflow", "重复运行直到完成")],
  },
};

Object.entries(BUILT_IN).forEach(([uses, extension]) => registerDefault(uses, extension));
