import { hills } from "../support/comfy.js";
import { expect, test } from "../support/studio.js";

test("cards show a call at each stage, and why one failed", async ({ page, harness, look }) => {
  const structured = harness.run(await harness.add("Hills", hills()));
  const done = (structured, failed = false, text = "") => ({
    argumentsText: "{}",
    result: { structured, failed, text },
  });
  const calls = [
    { argumentsText: `{"template": "txt2img", "mode": "async", "parameters": {"pro` },
    done(structured),
    done(undefined, true, "There is no workflow named Hils. Did you mean Hills?"),
    done({ status: "running", promptId: "5b0c1c9e-never-queued" }),
    done({ status: "interrupted", promptId: "3f2a77d0" }),
    done({ action: "list", total: 3, comfyuiWorkflows: [{}] }),
  ];
  await page.goto(harness.url);
  await page.evaluate(async (calls) => {
    const [{ client }] = await (await fetch("/dsh-wasm/api/plugins")).json();
    const Card = (await import(client)).default.cards.comfyui_run;
    const { react, "react-dom": dom } = window.dshWasmShared;
    const main = document.querySelector("main");
    const chat = Object.assign(document.createElement("main"), {
      className: "dw-stack dw-padded dw-scroll",
    });
    main.after(chat);
    main.hidden = true;
    const Chat = () => {
      const watch = (changed) =>
        new MutationObserver(changed).observe(document.documentElement, { attributes: true });
      const language = react.useSyncExternalStore(watch, () => document.documentElement.lang);
      return calls.map((call, key) => react.createElement(Card, { key, language, ...call }));
    };
    dom.createRoot(chat).render(react.createElement(Chat));
  }, calls);
  await expect(page.locator(".cf-chat")).toContainText([
    /txt2img.*Generating.*In the background/,
    /Hills.*Completed.*256 × 256 · 1:1/,
    /Failed.*Did you mean Hills\?/,
    /This job is lost/,
    /Interrupted/,
    /3 workflows, 1 in ComfyUI/,
  ]);
  await look("cards");
});
