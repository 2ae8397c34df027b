/** A repeatable stream of choices, named by any string. */
export class Random {
  private state = 0x811c9dc5;

  constructor(name: string) {
    for (const byte of new TextEncoder().encode(name)) {
      this.state = Math.imul(this.state ^ byte, 0x01000193);
    }
  }

  /** In [0, 1): a Weyl sequence through MurmurHash3's finaliser. */
  fraction(): number {
    let bits = (this.state = (this.state + 0x9e3779b9) | 0);
    bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  }

  /** Both ends included. */
  integer(low: number, high: number): number {
    return low + Math.floor(this.fraction() * (high - low + 1));
  }

  chance(probability: number): boolean {
    return this.fraction() < probability;
  }

  pick<T>(items: readonly T[]): T | undefined {
    return items[this.integer(0, items.length - 1)];
  }

  uuid(): `${string}-${string}-${string}-${string}-${string}` {
    const hex = (length: number) =>
      Array.from({ length }, () => this.integer(0, 15).toString(16)).join("");
    return `${hex(8)}-${hex(4)}-4${hex(3)}-8${hex(3)}-${hex(12)}`;
  }
}
