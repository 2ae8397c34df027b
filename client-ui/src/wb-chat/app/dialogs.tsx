// Each choice is made in the app itself.
import { useQuery } from "@tanstack/react-query";
import { Dialog } from "../../ui/Dialog";
import { useText } from "../../ui/language";
import { Badge, Failure, Loaded } from "../../ui/States";
import { cardsQuery, modelsQuery } from "../api/queries";
import { Option } from "../bars/Option";
import { useAppAction } from "./useApp";

export function CardsDialog({ onClose }: { onClose: () => void }) {
  const [t, cards, open] = [useText(), useQuery(cardsQuery), useAppAction("open", onClose)];
  return (
    <Dialog title={t("The app's conversations", "应用里的对话")} size="medium" onClose={onClose}>
      <Failure error={open.error} />
      <Loaded query={cards}>
        {({ sessions }) => (
          <div className="wb-list">
            <ul>
              {sessions.map(({ index, title, selected }) => (
                <Option
                  key={index}
                  title={title}
                  isCurrent={selected}
                  isBusy={open.isPending && open.variables.index === index}
                  onPick={() => open.isPending || open.mutate({ index, title })}
                />
              ))}
            </ul>
            <p className="dw-hint">
              {sessions.length
                ? t("The app switches to the one that you choose.", "应用会切换到你选择的对话。")
                : t("The app lists none.", "应用里没有对话。")}
            </p>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}

export function ModelsDialog({ onClose }: { onClose: () => void }) {
  const [t, listed, choose] = [useText(), useQuery(modelsQuery), useAppAction("model", onClose)];
  return (
    <Dialog title={t("The app's models", "应用里的模型")} onClose={onClose}>
      <Failure error={choose.error} />
      <Loaded query={listed}>
        {({ models, current }) => (
          <div className="wb-list">
            <ul>
              {models.map(({ name, badge, multiplier }) => (
                <Option
                  key={name}
                  title={name}
                  isCurrent={name === current}
                  isBusy={choose.isPending && choose.variables.name === name}
                  onPick={() => choose.isPending || choose.mutate({ name })}
                >
                  {badge && <Badge tone="info">{badge}</Badge>}
                  {multiplier != null && <span className="dw-hint">{multiplier}×</span>}
                </Option>
              ))}
            </ul>
            <p className="dw-hint">
              {t("The number multiplies the credits that a turn spends.", "数字是积分消耗的倍率。")}
            </p>
          </div>
        )}
      </Loaded>
    </Dialog>
  );
}
