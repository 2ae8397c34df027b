// The bridge's side in DSH's page. It puts each plugin's client into DSH's slots.
import { QueryObserver } from "@tanstack/react-query";
import { listQuery, loadClient } from "../shell/plugins";
import "../shell/share";
import type { Listed } from "../shell/types";
import { queries } from "../ui/Surface";
import { type Context, type Disposer, fill } from "./host";
import { mount } from "./mount";
import { Section, bridgeQuery } from "./Section";
import { noteSidebar } from "./sidePanel";
import { offerTail } from "./Tail";

export const inject = ["slots"];

export function apply(ctx: Context) {
  fill(ctx, "settings.section", { id: "dsh-wasm", order: 101, label: () => "dsh-wasm" }, Section);
  ctx.inject(["uiConversation"], offerTail);
  ctx.inject(["sidebarRight", "sidebarRightTabs"], noteSidebar);

  // By the plugin's name and its client's version. Each is nothing while it loads.
  const mounted = new Map<string, Disposer | undefined>();
  const keyOf = ({ name, client, page }: Listed) => `${name} ${client ?? page ?? ""}`;
  const show = (wanted: Listed[]) => {
    for (const [key, unmount] of mounted) {
      if (!wanted.some((info) => keyOf(info) === key) && mounted.delete(key)) unmount?.();
    }
    for (const info of wanted.filter((info) => !mounted.has(keyOf(info)))) {
      const key = keyOf(info);
      mounted.set(key, undefined);
      void loadClient(info).then((client) => {
        if (mounted.has(key) && !mounted.get(key)) mounted.set(key, mount(ctx, info, client));
      });
    }
  };

  ctx.effect(() => {
    // A harness that is still starting, or starting again, is asked until it answers.
    const [list, bridge] = [
      new QueryObserver(queries, { ...listQuery, retry: 5 }),
      new QueryObserver(queries, bridgeQuery),
    ];
    const update = () => {
      const [all = [], offered] = [
        list.getCurrentResult().data,
        bridge.getCurrentResult().data?.plugins,
      ];
      show(all.filter(({ name, client, page }) => (client ?? page) && offered?.includes(name)));
    };
    const stops = [list.subscribe(update), bridge.subscribe(update)];
    queries.mount();
    return () => {
      stops.forEach((stop) => stop());
      show([]);
      queries.unmount();
      queries.clear();
    };
  });
}
