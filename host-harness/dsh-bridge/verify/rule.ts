export interface Rule {
  name: string;
  pass: boolean;
  warn?: boolean;
  detail: string;
}

/** `find` gives the faults, with anything false for none. What it throws is a fault too. */
export function rule(name: string, holds: string, find: () => unknown[]): Rule {
  let faults;
  try {
    faults = find().filter(Boolean);
  } catch (error) {
    faults = [(error as Error).message];
  }
  return { name, pass: !faults.length, detail: faults.join("\n") || holds };
}
