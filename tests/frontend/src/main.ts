import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { launchBrowser } from "./browser.ts";
import { readOptions } from "./options.ts";
import { Random } from "./random.ts";
import { makeCase, openTab } from "./tab.ts";
import { Tally } from "./tally.ts";
import { installedClasses, usableTemplates } from "./templates.ts";

// The frontend keeps something of every graph that it loads, and slows down.
const CASES_PER_TAB = 100;
const MAX_DROPS_IN_A_ROW = 50;

async function main(): Promise<void> {
  const { url, templates: directory, seed, count, out } = readOptions();
  const classes = await installedClasses(url);
  const templates = usableTemplates(directory, classes);
  mkdirSync(out, { recursive: true });

  const edits = new Tally();
  const drops = new Tally();
  const started = performance.now();
  const browser = await launchBrowser(url);
  try {
    let tab = await openTab(browser, url);
    let dropsInARow = 0;
    for (let index = 0; index - drops.total < count; index++) {
      if (index > 0 && index % CASES_PER_TAB === 0) {
        await tab.close();
        tab = await openTab(browser, url);
      }
      const id = `${seed}-${index}`;
      const template = new Random(`${id} template`).pick(templates);
      if (!template) throw new Error(`${directory} has no template that this server can load`);

      const outcome = await makeCase(tab, template.text, id, classes);
      if ("dropped" in outcome) {
        drops.add(outcome.dropped);
        console.error(`dropped ${template.name}~${id}: ${outcome.detail ?? outcome.dropped}`);
        if (++dropsInARow === MAX_DROPS_IN_A_ROW) throw new Error("every case is being dropped");
        continue;
      }
      dropsInARow = 0;
      for (const kind of outcome.edits) edits.add(kind);
      const stem = join(out, `${template.name}~${id}~${outcome.edits.join("+")}`);
      writeFileSync(`${stem}.graph.json`, outcome.graph);
      writeFileSync(`${stem}.prompt.json`, outcome.prompt);
    }
  } finally {
    await browser.close();
  }

  const seconds = (performance.now() - started) / 1000;
  console.error(
    `wrote ${count} cases from ${templates.length} templates in ${seconds.toFixed(0)} s`,
  );
  console.error(`edits: ${edits.toString()}`);
  console.error(`dropped ${drops.total}: ${drops.toString()}`);
}

await main().catch((error: unknown) => {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
});
