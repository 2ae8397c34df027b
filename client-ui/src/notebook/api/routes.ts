import { Refused, request, withQuery } from "../../ui/http";
import type { Candidate, State, Version } from "./types";

type Query = Record<string, string | number | undefined>;

/** What each GET answers. */
export interface Answers {
  state: State;
  kernels: { kernels: Candidate[] };
  vars: { vars: { name: string; type: string; repr: string }[]; stale: boolean };
  diagnostics: { fix?: string | null };
  "fs/list": { entries: { path: string; rel: string; dir: boolean }[]; truncated: boolean };
  "cell/history": { versions: Version[] };
  "ai/models": {
    models: { provider: string; model: string; name: string; efforts: string[] }[];
  };
}

/** The plugin's routes, for one conversation. */
export class Routes {
  private token?: string;

  constructor(readonly sid?: string) {}

  url(route: string, query?: Query): string {
    return withQuery(`/nb2/${route}`, { sid: this.sid, token: this.token, ...query });
  }

  get<Route extends keyof Answers>(route: Route, query?: Query): Promise<Answers[Route]> {
    return this.ask(route, query);
  }

  post<T>(route: string, body: object = {}): Promise<T> {
    return this.ask(route, {}, body);
  }

  /** The setting `token` is read once the server asks for it. */
  private async ask<T>(route: string, query?: Query, body?: object): Promise<T> {
    try {
      return await request(this.url(route, query), body);
    } catch (error) {
      if (!hasCode(error, "TOKEN")) throw error;
      this.token = (await request<{ token: string }>("/nb2/config")).token;
      return request(this.url(route, query), body);
    }
  }
}

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof Refused && codes.some((code) => code === error.code);
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}
