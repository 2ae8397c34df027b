// What a plugin can reach, and what one asks to reach, in plain words.
import {
  Folder,
  FolderOpen,
  Globe,
  KeyRound,
  MessageSquare,
  Sparkles,
  TriangleAlert,
  UserCheck,
  Wrench,
} from "lucide-react";
import { type Text, useText } from "../ui/language";
import { Badge } from "../ui/States";
import type { Grant, Proposal, Service, Variable, Want } from "./types";

type Line = [icon: typeof Globe, text: string];

export function Grants({ grants }: { grants: Grant[] }) {
  const t = useText();
  return (
    <ul className="dw-facts">
      {grants
        .map((grant) => granted(grant, t))
        .map(([Icon, text], at) => (
          <li key={at}>
            <Icon />
            {text}
          </li>
        ))}
    </ul>
  );
}

export function Wants({ proposal: { wants, folder, hasData, replaces } }: { proposal: Proposal }) {
  const t = useText();
  return (
    <ul className="dw-facts">
      <li>
        <Folder />
        {t(`Keep files in its own folder, ${folder}`, `在自己的文件夹 ${folder} 中保存文件`)}
        {hasData && t(", which has files already", "（其中已有文件）")}
      </li>
      {wants.map(({ want, isNew }, at) => {
        const [Icon, text] = wanted(want, t);
        return (
          <li key={at}>
            <Icon />
            <span>
              {text} {isNew && replaces && <Badge tone="warning">{t("New", "新增")}</Badge>}
            </span>
          </li>
        );
      })}
    </ul>
  );
}

function granted(grant: Grant, t: Text): Line {
  const variable = ({ name, isSet }: Variable) =>
    isSet ? name : t(`${name} (not set)`, `${name}（未设置）`);
  switch (grant.kind) {
    case "origin": {
      const key = grant.key && variable(grant.key);
      return [
        Globe,
        grant.origin + (key ? t(`, with the key in ${key}`, `，密钥来自 ${key}`) : ""),
      ];
    }
    case "directory":
      return [Folder, grant.path + (grant.writable ? "" : t(" (read-only)", "（只读）"))];
    case "service":
      return service(grant.service, t);
    case "reveal":
      return [
        FolderOpen,
        t("The file manager, to show its folders", "文件管理器（用于显示其文件夹）"),
      ];
    case "secret":
      return [
        KeyRound,
        t(`The variable ${variable(grant.variable)}`, `环境变量 ${variable(grant.variable)}`),
      ];
  }
}

function wanted(want: Want, t: Text): Line {
  const target = !("setting" in want)
    ? ""
    : want.value
      ? t(`${want.value} (the setting ${want.setting})`, `${want.value}（设置项 ${want.setting}）`)
      : t(
          `that you name in the setting ${want.setting}`,
          `（由你在设置项 ${want.setting} 中指定）`,
        );
  switch (want.kind) {
    case "origin":
      return [Globe, t(`Connect to the server ${target}`, `连接服务器 ${target}`)];
    case "key":
      return [
        KeyRound,
        t(
          `Send that server the key in the variable ${target}`,
          `向该服务器发送密钥，来自环境变量 ${target}`,
        ),
      ];
    case "read":
      return [Folder, t(`Read the folder ${target}`, `读取文件夹 ${target}`)];
    case "write":
      return [
        Folder,
        t(`Read, change and delete in the folder ${target}`, `读取、修改和删除文件夹 ${target}`),
      ];
    case "secret":
      return [
        KeyRound,
        t(`Read the secret in the variable ${target}`, `读取机密，来自环境变量 ${target}`),
      ];
    case "reveal":
      return [FolderOpen, t("Show its folders in the file manager", "在文件管理器中显示其文件夹")];
    case "service":
      return service(want.service, t);
    case "instruct":
      return [MessageSquare, t("Add text to every conversation", "在每个对话中加入文字")];
  }
}

function service(name: Service, t: Text): Line {
  switch (name) {
    case "tools":
      return [
        Wrench,
        t(
          "Call your other tools, which in DSH include its shell, as DSH's policy allows",
          "调用你的其他工具（在 DSH 中包括其终端，受 DSH 策略约束）",
        ),
      ];
    case "model":
      return [Sparkles, t("Use your model, at your cost", "使用你的模型，费用由你承担")];
    case "workspace":
      return [
        Folder,
        t("Read and change any file in the workspace", "读取和修改工作区中的任何文件"),
      ];
    case "programs":
      return [
        TriangleAlert,
        t(
          "Start programs, and so run any code outside the sandbox, with your full rights",
          "启动程序，即以你的全部权限在沙箱之外运行任意代码",
        ),
      ];
    case "approval":
      return [UserCheck, t("Ask you for approval", "请求你的批准")];
  }
}
