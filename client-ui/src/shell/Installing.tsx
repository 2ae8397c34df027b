// Installing, switching off and removing plugins.
import { useMutation } from "@tanstack/react-query";
import { PackagePlus, Power, Trash2 } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../ui/Button";
import { Ask } from "../ui/Dialog";
import { Check } from "../ui/Field";
import { FileButton } from "../ui/Files";
import { request, withQuery } from "../ui/http";
import { useText } from "../ui/language";
import { Badge, Failure } from "../ui/States";
import { queries } from "../ui/Surface";
import { Wants } from "./Grants";
import { API, type LoadedPlugin } from "./plugins";
import type { Proposal } from "./types";

async function change(url: string, body: object) {
  await request(url, body);
  await queries.invalidateQueries({ queryKey: ["plugins"] });
}

export function Install() {
  const t = useText();
  const inspect = useMutation({
    mutationFn: (file: File) => request<Proposal>(`${API}/inspect`, file),
  });
  const { data: proposal, variables: file } = inspect;
  return (
    <div className="dw-stack dw-tight">
      <h3 className="dw-heading">{t("More plugins", "更多插件")}</h3>
      <p className="dw-hint">
        {t(
          "You see what a plugin asks for before it is installed.",
          "安装前会先显示插件申请的权限。",
        )}
      </p>
      <div>
        <FileButton
          icon={PackagePlus}
          accept=".wasm"
          busy={inspect.isPending}
          onFiles={([file]) => file && inspect.mutate(file)}
        >
          {t("Install a plugin…", "安装插件…")}
        </FileButton>
      </div>
      <Failure error={inspect.error} />
      {proposal && <Consent proposal={proposal} file={file} onClose={inspect.reset} />}
    </div>
  );
}

function Consent({
  proposal,
  file,
  onClose,
}: {
  proposal: Proposal;
  file: File;
  onClose: () => void;
}) {
  const [t, { name, version, replaces, sha256 }] = [useText(), proposal];
  const leavesTheSandbox = proposal.wants.some(
    ({ want }) => want.kind === "service" && ["programs", "tools"].includes(want.service),
  );
  const run = () => change(withQuery(`${API}/install`, { sha256 }), file);
  return (
    <Ask
      title={
        replaces
          ? t(
              `Update ${name} from ${replaces} to ${version}?`,
              `将 ${name} 从 ${replaces} 更新到 ${version}？`,
            )
          : t(`Install ${name} ${version}?`, `安装 ${name} ${version}？`)
      }
      choices={[{ label: t("Allow and install", "允许并安装"), look: "primary", run }]}
      onClose={onClose}
    >
      <p>{proposal.summary}</p>
      <div className="dw-row dw-wrap dw-tight">
        {proposal.tools.map((tool) => (
          <Badge key={tool}>{tool}</Badge>
        ))}
      </div>
      <h3 className="dw-heading">{t("It asks to", "它申请")}</h3>
      <Wants proposal={proposal} />
      <p className="dw-hint" hidden={leavesTheSandbox}>
        {t(
          "Beyond that it reaches only the workspace files that a call names.",
          "除此之外，它只能访问调用中指明的工作区文件。",
        )}
      </p>
      <p className="dw-hint dw-mono">SHA-256 {sha256}</p>
    </Ask>
  );
}

export function Manage({ plugin: { name, isEnabled, isBuiltIn } }: { plugin: LoadedPlugin }) {
  const [t, url] = [useText(), `${API}/plugins/${name}`];
  const [removal, setRemoval] = useState<{ withData: boolean }>();
  const toggle = () => change(url, { action: isEnabled ? "disable" : "enable" });
  const turn = useMutation({
    mutationFn: async () => {
      const proposal = isEnabled ? null : await request<Proposal | null>(`${url}/enabling`);
      if (!proposal) await toggle();
      return proposal;
    },
  });
  return (
    <>
      <Failure error={turn.error} />
      <Button look="quiet" icon={Power} busy={turn.isPending} onClick={() => turn.mutate()}>
        {isEnabled ? t("Switch off", "停用") : t("Switch on", "启用")}
      </Button>
      {!isBuiltIn && (
        <IconButton
          icon={Trash2}
          label={t("Remove", "移除")}
          onClick={() => setRemoval({ withData: false })}
        />
      )}
      {turn.data && (
        <Ask
          title={t(`Switch ${name} on?`, `启用 ${name}？`)}
          choices={[
            { label: t("Allow and switch on", "允许并启用"), look: "primary", run: toggle },
          ]}
          onClose={turn.reset}
        >
          <p>{turn.data.summary}</p>
          <h3 className="dw-heading">{t("It asks to", "它申请")}</h3>
          <Wants proposal={turn.data} />
        </Ask>
      )}
      {removal && (
        <Ask
          title={t(`Remove ${name}?`, `移除 ${name}？`)}
          choices={[
            {
              label: t("Remove", "移除"),
              look: "danger",
              run: () => change(url, { action: "remove", ...removal }),
            },
          ]}
          onClose={() => setRemoval(undefined)}
        >
          <Check checked={removal.withData} onChange={(withData) => setRemoval({ withData })}>
            {t("Delete its data and settings too", "同时删除它的数据和设置")}
          </Check>
        </Ask>
      )}
    </>
  );
}
