// A third party's page. It has no origin and no network, and its `fetch` leads to its own routes.
import { useQuery } from "@tanstack/react-query";
import { useEffect, useRef } from "react";
import type { SlotProps } from "../contract";
import { request, withQuery } from "../ui/http";
import { Loaded } from "../ui/States";
import { type Look, type Wish, insideFrame } from "./framed";

const COLOURS = ["base", "sunken", "line", "text", "muted", "accent", "good", "warning", "danger"];

interface SandboxedProps extends SlotProps {
  name: string;
  /** Where the harness answers about this plugin. */
  address: string;
  version: string | null;
}

export function Sandboxed({ name, address, version, language }: SandboxedProps) {
  const frame = useRef<HTMLIFrameElement>(null);
  const query = useQuery({
    queryKey: ["page", name, version],
    queryFn: () => request<{ html: string }>(`${address}/page`),
    staleTime: "static",
  });

  useEffect(() => {
    const inner = () => frame.current?.contentWindow?.[0];
    const sendLook = () => {
      const look = frame.current && lookOf(frame.current, language);
      [frame.current?.contentWindow, inner()].forEach((window) => window?.postMessage(look, "*"));
    };
    const gone = new AbortController();
    const hear = ({ source, data, ports: [port] }: MessageEvent<Wish>) => {
      if (!source || source !== inner()) return;
      if (port) void relay(`${address}/route`, data, port, gone.signal);
      else sendLook();
    };
    const theme = new MutationObserver(sendLook);
    theme.observe(document.body, { attributeFilter: ["data-ds-dark-theme"] });
    addEventListener("message", hear, { signal: gone.signal });
    sendLook();
    return () => {
      gone.abort();
      theme.disconnect();
    };
  }, [address, language]);

  const start = (outer: HTMLIFrameElement, html: string) => {
    const srcdoc = `<!doctype html><script>(${String(insideFrame)})()</script>${html}`;
    outer.contentWindow?.postMessage({ frame: { title: name, srcdoc } }, "*");
  };
  return (
    <Loaded query={query}>
      {({ html }) => (
        <iframe
          key={version}
          ref={frame}
          className="dw-frame"
          title={name}
          src="/dsh-wasm/frame"
          onLoad={({ currentTarget }) => start(currentTarget, html)}
        />
      )}
    </Loaded>
  );
}

function lookOf(frame: HTMLElement, language = document.documentElement.lang): Look {
  const style = getComputedStyle(frame);
  const colours = COLOURS.map((name) => `--${name}:${style.getPropertyValue(`--dw-${name}`)};`);
  return {
    language,
    style: `${colours.join("")}color:${style.color};font:13px/1.5 ${style.fontFamily};color-scheme:${style.colorScheme}`,
    scheme: style.colorScheme,
  };
}

/** The harness hands `path` to this one plugin, whatever it says. A redirect could lead elsewhere. */
async function relay(url: string, { path, ...init }: Wish, port: MessagePort, gone: AbortSignal) {
  const dropped = new AbortController();
  port.onmessage = () => dropped.abort();
  try {
    const { method, headers, body } = init;
    const signal = AbortSignal.any([gone, dropped.signal]);
    const response = await fetch(withQuery(url, { path }), {
      method,
      headers,
      body,
      signal,
      redirect: "error",
    });
    port.postMessage({ status: response.status, headers: [...response.headers] });
    await response.body?.pipeTo(new WritableStream({ write: (piece) => port.postMessage(piece) }));
    port.postMessage(null);
  } catch (error) {
    port.postMessage(String(error));
  }
}
