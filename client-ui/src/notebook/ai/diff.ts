import { diffArrays } from "diff";

export interface Line {
  kind: "same" | "added" | "removed";
  text: string;
}

export function diffLines(before: string, after: string): Line[] {
  const split = (text: string) => (text ? text.split("\n") : []);
  return diffArrays(split(before), split(after)).flatMap(({ added, removed, value }) =>
    value.map((text): Line => ({ kind: added ? "added" : removed ? "removed" : "same", text })),
  );
}

/** The one smallest replacement, which leaves a cursor outside it where it is. */
export function changeBetween(before: string, after: string) {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-tail - 1) === after.at(-tail - 1)) tail++;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}
