import { Random } from "../random.ts";

/** The frontend draws ids and seeds for what it creates; these end up in the saved graph. */
export function seedFrontend(name: string): void {
  const numbers = new Random(`${name} numbers`);
  const ids = new Random(`${name} ids`);
  Math.random = () => numbers.fraction();
  crypto.randomUUID = () => ids.uuid();
}

export async function withRandom<T>(fraction: number, action: () => Promise<T>): Promise<T> {
  const original = Math.random;
  Math.random = () => fraction;
  try {
    return await action();
  } finally {
    Math.random = original;
  }
}

// Changes every field of a date, from the year to the millisecond.
const CLOCK_SHIFT_MS = (((400 * 24 + 1) * 60 + 1) * 60 + 1) * 1000 + 1;

export async function withOtherClock<T>(action: () => Promise<T>): Promise<T> {
  const original = Date;
  const now = () => original.now() + CLOCK_SHIFT_MS;
  window.Date = new Proxy(original, {
    construct: (target, parts) => Reflect.construct(target, parts.length ? parts : [now()]) as Date,
    get: (target, key): unknown => (key === "now" ? now : Reflect.get(target, key)),
  });
  try {
    return await action();
  } finally {
    window.Date = original;
  }
}
