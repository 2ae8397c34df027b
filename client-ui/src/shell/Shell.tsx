import { Box, Moon, Sun } from "lucide-react";
import { useEffect, useSyncExternalStore } from "react";
import { Button, IconButton } from "../ui/Button";
import { storedLanguage, useLanguage, useText } from "../ui/language";

import { Boundary, Failure, Loaded, Loading } from "../ui/States";
import { useStore } from "../ui/store";
import { Surface } from "../ui/Surface";
import { usePlugins } from "./plugins";
import { SettingsPage } from "./SettingsPage";
import css from "./shell.css?inline";
import { useTheme } from "./theme";

const SETTINGS = "_settings";
const chosenLanguage = storedLanguage("dsh-wasm.lang");

function subscribe(listener: () => void) {
  addEventListener("hashchange", listener);
  return () => removeEventListener("hashchange", listener);
}

export function Shell() {
  const language = useStore(chosenLanguage);
  useEffect(() => document.documentElement.setAttribute("lang", language), [language]);
  return (
    <Surface language={language} css={css} className="dw-shell">
      <Frame />
    </Surface>
  );
}

function Frame() {
  const [t, language, [isDark, switchTheme]] = [useText(), useLanguage(), useTheme()];
  const { list, plugins } = usePlugins();
  const pages = plugins.filter((plugin) => plugin.hasClient);
  const wanted = useSyncExternalStore(subscribe, () => location.hash.slice(1));
  const current =
    wanted === SETTINGS
      ? wanted
      : ((pages.find(({ name }) => name === wanted) ?? pages[0])?.name ?? SETTINGS);
  const link = (name: string, title: string) => (
    <a key={name} href={`#${name}`} aria-current={name === current ? "page" : undefined}>
      {title}
    </a>
  );
  return (
    <>
      <header className="dw-shell-head">
        <h1 className="dw-row dw-tight">
          <Box />
          <span>dsh-wasm</span>
        </h1>
        <nav className="dw-row dw-grow">
          {pages.map(({ name, client }) => link(name, client?.title ?? name))}
          {link(SETTINGS, t("Settings", "设置"))}
        </nav>
        {pages.map(({ name, client }) => (
          <Boundary key={name}>
            {client?.HeaderAction && name !== current && (
              <client.HeaderAction language={language} />
            )}
          </Boundary>
        ))}
        <Button
          look="quiet"
          lang={t("zh", "en")}
          onClick={() => chosenLanguage.set(language === "zh" ? "en" : "zh")}
        >
          {t("中文", "EN")}
        </Button>
        <IconButton
          icon={isDark ? Sun : Moon}
          label={isDark ? t("Light theme", "浅色主题") : t("Dark theme", "深色主题")}
          onClick={switchTheme}
        />
      </header>
      <main className="dw-column">
        <Loaded query={list}>
          {() => current === SETTINGS && <SettingsPage plugins={plugins} />}
        </Loaded>
        {/* A page stays while another is shown, with whatever was typed into it. */}
        {pages.map(({ name, client, error }) => (
          <div key={name} className="dw-column" hidden={name !== current}>
            <Boundary>
              {client ? (
                <client.Page language={language} />
              ) : error ? (
                <Failure error={error} />
              ) : (
                <Loading />
              )}
            </Boundary>
          </div>
        ))}
      </main>
      {pages.map(({ name, client }) => (
        <Boundary key={name}>
          {client?.Overlay && name !== current && <client.Overlay language={language} />}
        </Boundary>
      ))}
    </>
  );
}
