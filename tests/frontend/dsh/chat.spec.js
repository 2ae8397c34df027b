import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "@playwright/test";
import { test } from "../support/chat.js";
import { comfy, hills } from "../support/comfy.js";
import { call, onBothGenerations } from "../support/dsh.js";
import { button, card, file, upload } from "../support/studio.js";

const running = async () => (await comfy("/queue")).queue_running.length;

onBothGenerations((generation) => {
  test("a run, a background run and Stop, and the conversation reopens", async ({
    page,
    dsh,
    chat,
  }) => {
    const run = (seconds, more) => {
      writeFileSync(join(dsh.workspace, "hills.json"), JSON.stringify(hills(seconds)));
      return chat.say(call("comfyui_run", { file: "hills.json", ...more }));
    };
    const pictures = page.getByText("256 × 256 · 1:1").filter({ visible: true });
    await run(0);
    await expect(page.getByText(/^The tool said: Job .* completed/)).toBeVisible();
    await expect(pictures).toHaveCount(1);
    await chat.look("turn");
    await page.getByRole("button", { name: /^Open hills/ }).click();
    await expect(button(page, "Use as input")).toBeEnabled();
    await chat.look("lightbox");
    await page.keyboard.press("Escape");

    await run(4, { mode: "async" });
    await expect(page.getByText(/It is DSH's job comfyui-/)).toBeVisible();
    await expect(page.getByRole("progressbar", { name: "Running" }).last()).toBeVisible();
    await expect(page.getByText(/^The tool said: Job .* completed/)).toHaveCount(2);
    await expect(pictures).toHaveCount(2);

    await run(300);
    await expect.poll(running).toBe(1);
    await page.getByRole("button", { name: /^Stop/ }).click();
    await expect.poll(running).toBe(0);

    await run(301, { mode: "async" });
    const notices = page.getByText(/It is DSH's job/);
    await expect(notices).toHaveCount(2);
    await chat.say(
      call("job_kill", { job_id: /comfyui-\w+/.exec(await notices.last().textContent())[0] }),
    );
    await expect.poll(running).toBe(0);

    await dsh.stop();
    await dsh.web();
    await page.goto(dsh.url);
    await page.getByRole("treeitem", { name: /^(CALL|A title)/ }).click();
    await expect(pictures).toHaveCount(2);
    await chat.say("Are you there?");
    await expect(page.getByText("Hello.", { exact: true })).toBeVisible();
  });

  test("the header button, the panel, the command and the settings", async ({
    page,
    dsh,
    chat,
  }) => {
    await dsh.add("Hills", hills());
    await chat.say("Hello");
    await button(page, "ComfyUI panel").click();
    const panel = page.getByRole("region", { name: "ComfyUI panel" });
    await button(card(panel, "Hills"), "Run…").click();
    await button(panel, "Run").click();
    await expect(panel.getByText("256 × 256 · 1:1")).toBeVisible();
    await chat.look("panel");
    await button(panel, "Close").click();
    await chat.say("/wasm");
    await expect(page.getByText("All is well. Running: comfyui.").first()).toBeAttached();
    await chat.look("command");

    await chat.openSettings("ComfyUI");
    await page.getByLabel("Address in media links").fill("https://pictures.example");
    await button(page, "Save").click();
    await expect(page.getByText("Saved.")).toBeVisible();
    expect(dsh.command("config", "get", "comfyui.mediaHost")).toBe("https://pictures.example\n");
    await chat.look("settings");

    await button(page, "dsh-wasm").click();
    await expect(page.getByText("comfyui_object_info")).toBeVisible();
    await chat.look("plugins");
    await upload(page, button(page, "Install a plugin…"), process.env.NOTES);
    await expect(page.getByText("Install notes 0.1.0?")).toBeVisible();
    await chat.look("consent");
    await button(page, "Allow and install").click();
    await expect(page.getByRole("region", { name: "notes" })).toContainText("notes_add");
    await upload(page, button(page, "Install a plugin…"), file("a.wasm", "text"));
    await expect(page.getByText("it is not a WebAssembly component")).toBeVisible();
    await page.keyboard.press("Escape");

    await chat.say(call("notes_add", { text: `Foxes in the ${generation} DSH` }));
    await expect(page.getByText("The tool said: Saved as note 1.")).toBeVisible();
    await chat.openSettings("notes");
    const frame = page.frameLocator(".dw-frame").frameLocator("iframe");
    await expect(frame.getByText(`Foxes in the ${generation} DSH`)).toBeVisible();
    await chat.look("frame");
  });
}, test);
