/** Where each match starts. Case does not count. */
export function matchesIn(text: string, query: string): number[] {
  if (!query) return [];
  const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), "gi");
  return [...text.matchAll(pattern)].map(({ index }) => index);
}
