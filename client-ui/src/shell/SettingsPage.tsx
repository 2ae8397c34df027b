import { useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck, Folder, FolderOpen, Globe, KeyRound } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../ui/http";
import { type Text, useLanguage, useText } from "../ui/language";
import { SettingsForm } from "../ui/SettingsForm";
import { Badge, Boundary, Failure, Loaded } from "../ui/States";
import type { LoadedPlugin } from "./plugins";
import type { Finding, Grant, Variable } from "./types";

export function SettingsPage({ plugins }: { plugins: LoadedPlugin[] }) {
  const t = useText();
  const later = t("It applies from the next start.", "下次启动时生效。");
  return (
    <div className="dw-scroll">
      <div className="dw-settings">
        {plugins.map((plugin) => (
          <PluginSettings key={plugin.name} plugin={plugin} />
        ))}
        <Section
          title={t("Harness", "宿主")}
          about={t("What runs the plugins", "运行各插件的程序")}
          aside={<McpHelp />}
        >
          <SettingsForm
            url="/api/plugins/harness/config"
            texts={() => ({
              publicUrl: [
                t("Public address", "公开地址"),
                t(
                  "The origin of a gateway in front of this page. Links use it.",
                  "位于本页面之前的网关地址，链接会使用它。",
                ),
              ],
              cacheMiB: [
                t("Local copies (MiB)", "本地副本（MiB）"),
                t("The oldest go first.", "最旧的先被清除。"),
              ],
              memoryMiB: [t("Memory a plugin (MiB)", "每个插件内存（MiB）"), later],
              runawaySeconds: [t("Runaway limit (s)", "失控时限（秒）"), later],
            })}
          />
        </Section>
      </div>
    </div>
  );
}

function Section({
  title,
  about,
  aside,
  children,
}: {
  title: string;
  about: ReactNode;
  aside: ReactNode;
  children: ReactNode;
}) {
  return (
    <section className="dw-settings-section" aria-label={title}>
      <div className="dw-settings-title">
        <h2 className="dw-title">{title}</h2>
        <div className="dw-row dw-wrap dw-hint">{about}</div>
      </div>
      <Boundary>
        <div>{children}</div>
      </Boundary>
      <div className="dw-stack dw-settings-aside">{aside}</div>
    </section>
  );
}

function PluginSettings({ plugin }: { plugin: LoadedPlugin }) {
  const { name, client, grants, tools } = plugin;
  const [t, language] = [useText(), useLanguage()];
  const health = useQuery({
    queryKey: ["health", name],
    queryFn: () => request<Finding[]>(`/api/plugins/${name}/health`),
  });
  const aside = (
    <>
      <div className="dw-stack dw-tight">
        <h3 className="dw-heading">{t("Health", "状态")}</h3>
        <Failure error={plugin.error} />
        <Loaded query={health}>
          {(findings) => (
            <ul className="dw-facts">
              {(findings.length
                ? findings
                : [{ ok: true, message: t("It runs.", "运行正常。") }]
              ).map(({ ok, message }) => (
                <li key={message} data-tone={ok ? "good" : "danger"}>
                  {ok ? <CircleCheck /> : <CircleAlert />}
                  {message}
                </li>
              ))}
            </ul>
          )}
        </Loaded>
      </div>
      <div className="dw-stack dw-tight">
        <h3 className="dw-heading">{t("It can reach only", "仅可访问")}</h3>
        <ul className="dw-facts">
          {grants.map((grant, at) => (
            <li key={at}>{describe(grant, t)}</li>
          ))}
        </ul>
      </div>
      <div className="dw-stack dw-tight">
        <h3 className="dw-heading">{t("Tools", "工具")}</h3>
        <div className="dw-row dw-wrap dw-tight">
          {tools.map((tool) => (
            <Badge key={tool}>{tool}</Badge>
          ))}
        </div>
      </div>
    </>
  );
  const about = (
    <>
      {plugin.summary}
      <Badge>{plugin.version}</Badge>
    </>
  );
  return (
    <Section title={client?.title ?? name} about={about} aside={aside}>
      {client?.Settings ? (
        <client.Settings language={language} />
      ) : (
        <SettingsForm url={`/api/plugins/${name}/config`} />
      )}
    </Section>
  );
}

function describe(grant: Grant, t: Text): ReactNode {
  const variable = ({ name, isSet }: Variable) =>
    isSet ? name : t(`${name} (not set)`, `${name}（未设置）`);
  const line = (Icon: typeof Globe, text: string) => (
    <>
      <Icon />
      {text}
    </>
  );
  switch (grant.kind) {
    case "origin":
      return line(
        Globe,
        grant.origin +
          (grant.key
            ? t(`, with the key in ${variable(grant.key)}`, `，密钥来自 ${variable(grant.key)}`)
            : ""),
      );
    case "directory":
      return line(Folder, grant.path + (grant.writable ? "" : t(" (read-only)", "（只读）")));
    case "reveal":
      return line(
        FolderOpen,
        t("The file manager, to show its folders", "文件管理器（用于显示其文件夹）"),
      );
    case "secret":
      return line(
        KeyRound,
        t(`The variable ${variable(grant.variable)}`, `环境变量 ${variable(grant.variable)}`),
      );
  }
}

function McpHelp() {
  const t = useText();
  return (
    <div className="dw-stack dw-tight">
      <h3 className="dw-heading">{t("For agents", "供智能体使用")}</h3>
      <p className="dw-hint">
        {t(
          "Give an MCP client this command, or this address with the token as a bearer.",
          "把下面的命令提供给 MCP 客户端，或使用下面的地址并以 Bearer 方式携带令牌。",
        )}
      </p>
      <code className="dw-mono">dsh-wasm mcp</code>
      <code className="dw-mono">{location.origin}/mcp</code>
    </div>
  );
}
