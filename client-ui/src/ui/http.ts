import { fieldsOf, parseJson, toJson } from "./json";

/** The harness itself did not answer. */
export class Unreachable extends Error {}

/** A route said no. Some give a code for programs, with details. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly code?: unknown,
    readonly details?: unknown,
  ) {
    super(message);
  }
}

type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : [[key, String(value)]],
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs).toString()}` : path;
}

/** With a body it is a POST. The answer may say `ok: false`. */
export async function exchange<T>(url: string, body?: object, method = "POST"): Promise<T> {
  const isRaw = body instanceof Blob || body instanceof FormData;
  const sent = body && { method, body: isRaw ? body : toJson(body) };
  const response = await fetch(url, sent).catch((cause: unknown) => {
    throw new Unreachable(String(cause));
  });
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = isJson ? parseJson(await response.text()) : undefined;
  if (response.ok && isJson) return answer as T;
  throw failure(answer, `${url} answered ${response.status} ${response.statusText}.`);
}

/** Like `exchange`, and `ok: false` is an error too. */
export async function request<T>(url: string, body?: object, method?: string): Promise<T> {
  const answer = await exchange<T>(url, body, method);
  if (fieldsOf(answer).ok === false) throw failure(answer, url);
  return answer;
}

function failure(answer: unknown, otherwise: string): Error {
  const { error, ...rest } = fieldsOf(answer);
  const { message = error, code, details } = { ...rest, ...fieldsOf(error) };
  return new Refused(typeof message === "string" ? message : otherwise, code, details);
}
