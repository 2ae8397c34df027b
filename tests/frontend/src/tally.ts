export class Tally {
  private readonly counts = new Map<string, number>();
  total = 0;

  add(name: string): void {
    this.counts.set(name, (this.counts.get(name) ?? 0) + 1);
    this.total++;
  }

  toString(): string {
    const names = [...this.counts.keys()].sort();
    return names.map((name) => `${name} ${this.counts.get(name) ?? 0}`).join(", ") || "none";
  }
}
