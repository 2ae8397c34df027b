import { useMutation } from "@tanstack/react-query";
import { Button } from "../ui/Button";
import { toText } from "../ui/json";
import { useText } from "../ui/language";
import { type Config, SettingsForm, type SettingTexts } from "../ui/SettingsForm";
import { Failure, Notice } from "../ui/States";
import { PREFIX, api } from "./api/routes";
import { connectedText, useConnection } from "./Connection";

export function Settings() {
  const t = useText();
  const proposed = useConnection().data?.proposedOutputDir;
  const test = useMutation({ mutationFn: api.test });

  const texts = (config: Config, set: (key: string, value: unknown) => void): SettingTexts => ({
    baseUrl: [
      t("ComfyUI's address", "ComfyUI 地址"),
      t("It may be HTTPS and have a path.", "可以是 HTTPS，也可以带路径。"),
    ],
    apiKeyEnv: [
      t("Variable with the key", "密钥所在的环境变量"),
      config.hasApiKey
        ? t("A key was found.", "已找到密钥。")
        : t("No key was found. Most servers need none.", "未找到密钥。多数服务器不需要。"),
    ],
    outputDir: [
      t("ComfyUI's output folder", "ComfyUI 输出文件夹"),
      <>
        {t(
          "With it, deleting an asset deletes its files too. ",
          "设置后，删除资产会同时删除其文件。",
        )}
        {proposed && (
          <button type="button" className="dw-link" onClick={() => set("outputDir", proposed)}>
            {t(`Use ${proposed}`, `使用 ${proposed}`)}
          </button>
        )}
      </>,
    ],
    comfyuiDirs: [
      t("Where ComfyUI is installed", "ComfyUI 安装位置"),
      t("These folders are only reported to the agent.", "这些文件夹只会告知智能体。"),
    ],
    skillsDir: [
      t("Skill pack folder", "技能包文件夹"),
      t(
        `In use: ${toText(config.skillsRoot)}. Packs are not moved.`,
        `当前使用：${toText(config.skillsRoot)}。已有的技能包不会被移动。`,
      ),
    ],
    mediaHost: [
      t("Address in media links", "媒体链接地址"),
      t("Empty means the harness's own.", "留空则使用宿主自己的地址。"),
    ],
    apiKeyScheme: [
      t("How the key is sent", "密钥的发送方式"),
      t(
        "Bearer, Basic, or a header's name such as X-API-Key.",
        "Bearer、Basic，或请求头名称（如 X-API-Key）。",
      ),
    ],
    comfyOrgKeyEnv: [
      t("Variable with the Comfy Org key", "Comfy Org 密钥所在的环境变量"),
      t("For paid nodes.", "用于付费节点。"),
    ],
    connectTimeoutMs: [t("Connecting (ms)", "连接超时（毫秒）"), ""],
    timeoutMs: [t("Waiting for a run (ms)", "等待运行（毫秒）"), ""],
    pollIntervalMs: [t("Polling (ms)", "轮询间隔（毫秒）"), ""],
    maxMediaItems: [t("Files in a result", "每个结果的文件数"), ""],
    maxMediaBytes: [t("Largest file (bytes)", "最大文件（字节）"), ""],
    maxAssets: [t("Assets in an answer", "每次返回的资产数"), ""],
    dataDir: [
      t("The plugin's folder", "插件数据文件夹"),
      t("Empty means the usual place. Data is not moved.", "留空则使用默认位置。数据不会被移动。"),
    ],
  });

  return (
    <>
      <SettingsForm
        url={`${PREFIX}/config`}
        texts={texts}
        usual={6}
        actions={
          <Button busy={test.isPending} onClick={() => test.mutate()}>
            {t("Test connection", "测试连接")}
          </Button>
        }
      />
      <Failure error={test.error} />
      {test.data && (
        <Notice tone={test.data.ok ? "good" : "danger"}>
          {test.data.error ?? connectedText(test.data, t)}
        </Notice>
      )}
    </>
  );
}
