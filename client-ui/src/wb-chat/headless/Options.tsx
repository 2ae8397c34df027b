// How the next headless turn runs. The profile stays in sight when the rest is folded away.
import { keepPreviousData, useQuery } from "@tanstack/react-query";
import { ChevronDown, Shield } from "lucide-react";
import { useId, useState } from "react";
import { Button } from "../../ui/Button";
import { Field, Input, Select } from "../../ui/Field";
import { useSettled } from "../../ui/hooks";
import { useText } from "../../ui/language";
import { Badge, Notice } from "../../ui/States";
import { useStore } from "../../ui/store";
import { infoQuery } from "../api/queries";
import type { Info } from "../api/types";
import { choices } from "../state/chats";

interface OptionsProps {
  info: Info;
  /** A conversation that has begun stays in its directory. */
  fixedCwd?: string;
  isEmpty: boolean;
}

export function Options({ info, fixedCwd, isEmpty }: OptionsProps) {
  const [t, chosen, models] = [useText(), useStore(choices), useId()];
  const {
    profile = info.defaultProfile,
    model = info.defaultModel,
    cwd = info.defaultCwd,
  } = chosen;
  const choose = (name: keyof typeof chosen) => (value: string) =>
    choices.set({ ...chosen, [name]: value });
  const [toggled, setToggled] = useState<{ isEmpty: boolean; isOpen: boolean }>();
  const isOpen = toggled?.isEmpty === isEmpty ? toggled.isOpen : isEmpty;
  const asked = infoQuery({ model: useSettled(model.trim(), 300) });
  const billed = useQuery({ ...asked, placeholderData: keepPreviousData });
  const [billing, engineDefault] = [billed.data?.billing, t("Engine's default", "引擎默认")];
  const gated = t("needs the setting allowSkipPermissions", "需开启设置 allowSkipPermissions");

  return (
    <>
      <div className="dw-row">
        <label className="wb-profile">
          <Shield />
          <Select
            aria-label={t("Permission profile", "权限档位")}
            value={profile}
            options={info.profiles.map(({ name, isGated }) => [
              name,
              isGated ? `${name} (${gated})` : name,
              isGated,
            ])}
            onChange={choose("profile")}
          />
        </label>
        <Button
          className="wb-opener"
          title={t("Model and directory", "模型和目录")}
          aria-expanded={isOpen}
          onClick={() => setToggled({ isEmpty, isOpen: !isOpen })}
        >
          <span className="dw-clip">{model.trim() || engineDefault}</span>
          {billing === "credits" && <Badge tone="warning">{t("Credits", "积分")}</Badge>}
          {billing === "ownKey" && <Badge>{t("Own key", "自有密钥")}</Badge>}
          <ChevronDown />
        </Button>
      </div>
      <div className="wb-fields" hidden={!isOpen}>
        <p className="dw-hint">{info.profiles.find(({ name }) => name === profile)?.description}</p>
        <Field
          label={t("Directory", "目录")}
          hint={fixedCwd && t("A conversation stays in its directory.", "对话开始后不能更换目录。")}
        >
          {(control) => (
            <Input
              {...control}
              value={fixedCwd ?? cwd}
              placeholder={info.defaultCwd}
              readOnly={!!fixedCwd}
              autoCapitalize="off"
              onChange={choose("cwd")}
            />
          )}
        </Field>
        <Field
          label={t("Model", "模型")}
          problems={billed.error ? [billed.error.message] : []}
          hint={
            billed.data &&
            t(
              billed.data.billingNote,
              billing === "credits" ? "此模型消耗账户积分。" : "此模型使用你自己的密钥。",
            )
          }
        >
          {(control) => (
            <Input
              {...control}
              list={models}
              value={model}
              placeholder={engineDefault}
              autoCapitalize="off"
              onChange={choose("model")}
            />
          )}
        </Field>
        <datalist id={models}>
          {[...new Set([info.defaultModel, ...info.ownModels])].map(
            (id) => id && <option key={id} value={id} />,
          )}
        </datalist>
      </div>
      {!info.enabled && (
        <Notice tone="warning">
          {t("The chat is switched off by the setting enabled.", "对话已被设置 enabled 关闭。")}
        </Notice>
      )}
      {info.enabled && !info.engine.found && (
        <Notice tone="warning">
          {t(
            `The engine “${info.engine.configured}” was not found. Install the CodeBuddy CLI, or name it in the setting codebuddyPath.`,
            `找不到引擎“${info.engine.configured}”。请安装 CodeBuddy CLI，或在设置 codebuddyPath 中指定。`,
          )}
        </Notice>
      )}
    </>
  );
}
