import { useText } from "../../ui/language";
import { useStore } from "../../ui/store";
import type { Transport } from "../api/routes";
import { chosenTransport } from "../state/chats";
import { connection } from "../state/running";

export function TransportSwitch({ transport }: { transport: Transport }) {
  const [t, isBusy] = [useText(), !!useStore(connection)];
  const option = (value: Transport, label: string) => (
    <button
      type="button"
      aria-pressed={value === transport}
      disabled={isBusy && value !== transport}
      onClick={() => chosenTransport.set(value)}
    >
      {label}
    </button>
  );
  return (
    <div className="wb-transport" role="group" aria-label={t("Send through", "发送方式")}>
      {option("gui", t("App", "应用"))}
      {option("headless", t("Headless", "无头"))}
    </div>
  );
}
