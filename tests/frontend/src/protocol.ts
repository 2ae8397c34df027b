/** Documents cross as JSON text, which is far quicker than Playwright's object transfer. */
export type Outcome =
  { edits: string[]; graph: string; prompt: string } | { dropped: string; detail?: string };

export interface Oracle {
  makeCase(template: string, seed: string, classes: string[]): Promise<Outcome>;
}

declare global {
  interface Window {
    oracle: Promise<Oracle>;
  }
}
