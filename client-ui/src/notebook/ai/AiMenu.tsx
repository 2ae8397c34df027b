import { Bot } from "lucide-react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { useStore } from "../../ui/store";
import { Caption, Divider, Dropdown, Option } from "../commands/controls";
import { useAnswer } from "../state/context";
import { chosenModel, hasGhostText } from "../state/preferences";

function Models() {
  const [t, chosen, { data, error }] = [useText(), useStore(chosenModel), useAnswer("ai/models")];
  const { reasoningEffort, ...route } = chosen;
  const current = data?.models.find(
    (it) => it.provider === route.provider && it.model === route.model,
  );
  return (
    <>
      <Caption>{t("Model", "模型")}</Caption>
      <Option
        isChosen={!route.model}
        detail={data?.models.length === 0 ? t("No model is set up", "尚未配置模型") : undefined}
        onChoose={() => chosenModel.set({})}
      >
        {t("Default", "默认")}
      </Option>
      {data?.models.map((it) => (
        <Option
          key={`${it.provider} ${it.model}`}
          isChosen={it === current}
          detail={it.provider}
          onChoose={() => chosenModel.set({ provider: it.provider, model: it.model })}
        >
          {it.name}
        </Option>
      ))}
      <Failure error={error} />
      {!!current?.efforts.length && <Caption>{t("Reasoning effort", "推理强度")}</Caption>}
      {current?.efforts.map((effort) => (
        <Option
          key={effort}
          isChosen={effort === reasoningEffort}
          onChoose={() =>
            chosenModel.set(
              effort === reasoningEffort ? route : { ...route, reasoningEffort: effort },
            )
          }
        >
          {effort}
        </Option>
      ))}
    </>
  );
}

export function AiMenu() {
  const [t, isOn] = [useText(), useStore(hasGhostText)];
  return (
    <Dropdown button={<IconButton icon={Bot} label={t("AI settings", "AI 设置")} data-on={isOn} />}>
      <Option
        isChosen={isOn}
        detail={t("Tab accepts a suggestion", "按 Tab 接受建议")}
        onChoose={() => hasGhostText.set(!isOn)}
      >
        {t("Suggest while I type", "输入时给出建议")}
      </Option>
      <Divider />
      <Models />
    </Dropdown>
  );
}
