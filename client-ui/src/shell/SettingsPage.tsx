import { useQuery } from "@tanstack/react-query";
import { CircleAlert, CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { request } from "../ui/http";
import { useLanguage, useText } from "../ui/language";
import { SettingsForm } from "../ui/SettingsForm";
import { Badge, Boundary, Failure, Loaded, Notes } from "../ui/States";
import { Grants } from "./Grants";
import { Install, Manage } from "./Installing";
import { API, type LoadedPlugin } from "./plugins";
import type { Check } from "./types";

/** In DSH a plugin's own settings have a section of their own, and nothing serves MCP. */
export function SettingsPage({ plugins, isInDsh }: { plugins: LoadedPlugin[]; isInDsh?: boolean }) {
  const t = useText();
  const later = t("It applies from the next start.", "下次启动时生效。");
  return (
    <div className={isInDsh ? undefined : "dw-scroll"}>
      <div className="dw-settings">
        {plugins.map((plugin) => (
          <PluginSettings key={plugin.name} plugin={plugin} isInDsh={isInDsh} />
        ))}
        <Section
          title={t("Harness", "宿主")}
          about={t("What runs the plugins", "运行各插件的程序")}
          aside={
            <>
              <Install />
              {!isInDsh && <McpHelp />}
            </>
          }
        >
          <SettingsForm
            url={`${API}/plugins/harness/config`}
            texts={() => ({
              publicUrl: [
                t("Public address", "公开地址"),
                t(
                  "The origin of a gateway in front of this page. Links use it.",
                  "位于本页面之前的网关地址，链接会使用它。",
                ),
              ],
              modelUrl: [
                t("Model endpoint", "模型接口"),
                t(
                  "OpenAI-compatible, for plugins outside DSH.",
                  "兼容 OpenAI，供 DSH 之外的插件使用。",
                ),
              ],
              model: [t("Model", "模型"), ""],
              modelKeyEnv: [t("Variable with its key", "密钥所在的环境变量"), ""],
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
      {children && (
        <Boundary>
          <div>{children}</div>
        </Boundary>
      )}
      {aside && <div className="dw-stack dw-settings-aside">{aside}</div>}
    </section>
  );
}

function PluginSettings({ plugin, isInDsh }: { plugin: LoadedPlugin; isInDsh?: boolean }) {
  const { name, client, grants, tools, isEnabled, problem } = plugin;
  const isRunning = isEnabled && !problem;
  const [t, language] = [useText(), useLanguage()];
  const health = useQuery({
    queryKey: ["health", name],
    queryFn: () => request<Check[]>(`${API}/plugins/${name}/health`),
    enabled: isRunning,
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
        <Grants grants={grants} />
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
      {!isEnabled && <Badge tone="warning">{t("Off", "已停用")}</Badge>}
      <span className="dw-grow" />
      <Manage plugin={plugin} />
    </>
  );
  const form = client?.Settings ? (
    !isInDsh && <client.Settings language={language} />
  ) : (
    <SettingsForm url={`${API}/plugins/${name}/config`} />
  );
  return (
    <Section title={client?.title ?? name} about={about} aside={isRunning && aside}>
      {problem ? <Notes tone="danger" lines={[problem]} /> : isEnabled && form}
    </Section>
  );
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
