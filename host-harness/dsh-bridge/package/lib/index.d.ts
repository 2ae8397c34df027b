export const name: string;
export const inject: string[];
export const Config: unknown;
export function apply(ctx: unknown, config: unknown): Promise<void>;
