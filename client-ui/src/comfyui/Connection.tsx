import { useMutation, useQuery } from "@tanstack/react-query";
import { X } from "lucide-react";
import { useEffect, useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { Input } from "../ui/Field";
import { type Text, useText } from "../ui/language";
import { Failure, Notice } from "../ui/States";
import { queries } from "../ui/Surface";
import { api } from "./api/routes";
import type { Tested } from "./api/types";

const TRUSTED_MS = 30_000;
const RECOVERY_SHOWN_MS = 4000;

export function useConnection() {
  return useQuery({
    queryKey: ["connection"],
    queryFn: api.test,
    staleTime: ({ state }) => (state.data?.ok ? TRUSTED_MS : 0),
  });
}

export function connectedText({ version, latencyMs }: Tested, t: Text): string {
  return t(
    `Connected to ComfyUI ${version ?? ""} in ${latencyMs} ms.`,
    `已连接 ComfyUI ${version ?? ""}，延迟 ${latencyMs} 毫秒。`,
  );
}

/** Nothing while all is well. */
export function Connection() {
  const [t, { data: tested }] = [useText(), useConnection()];
  const [hasFailed, setFailed] = useState(false);
  const isUp = tested?.ok;
  useEffect(() => {
    if (isUp === false) setFailed(true);
    const timer = isUp ? setTimeout(() => setFailed(false), RECOVERY_SHOWN_MS) : undefined;
    return () => clearTimeout(timer);
  }, [isUp]);
  if (!tested || !hasFailed) return null;
  return (
    <div className="cf-banner">
      {tested.ok ? (
        <Notice tone="good">{connectedText(tested, t)}</Notice>
      ) : (
        <Unreached tested={tested} onDismiss={() => setFailed(false)} />
      )}
    </div>
  );
}

function Unreached({ tested, onDismiss }: { tested: Tested; onDismiss: () => void }) {
  const t = useText();
  const [address, setAddress] = useState(tested.address);
  const connect = useMutation({
    mutationFn: async () => {
      if (address !== tested.address) await api.configure({ baseUrl: address });
      await queries.invalidateQueries();
    },
  });
  return (
    <Notice
      tone="warning"
      action={<IconButton icon={X} label={t("Dismiss", "忽略")} onClick={onDismiss} />}
    >
      <form
        className="dw-stack dw-tight"
        onSubmit={(event) => {
          event.preventDefault();
          connect.mutate();
        }}
      >
        <strong>
          {t(
            `ComfyUI does not answer at ${tested.address}`,
            `无法连接 ${tested.address} 上的 ComfyUI`,
          )}
        </strong>
        <p>
          {t(
            "Start it, or enter its address. The library, packs and presets work meanwhile.",
            "请启动它，或填写它的地址。工作流库、技能包和预设在此期间仍可使用。",
          )}
        </p>
        <div className="dw-row cf-address">
          <Input
            aria-label={t("ComfyUI's address", "ComfyUI 地址")}
            value={address}
            onChange={setAddress}
          />
          <Button type="submit" look="primary" busy={connect.isPending}>
            {t("Connect", "连接")}
          </Button>
        </div>
        <p className="dw-hint">{tested.error}</p>
        <Failure error={connect.error} />
      </form>
    </Notice>
  );
}
