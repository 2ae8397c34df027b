import { fieldsOf, parseJson, toJson } from "./json";

/** The harness itself did not answer. */
export class Unreachable extends Error {}

type Query = Record<string, string | number | undefined>;

export function withQuery(path: string, query: Query): string {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === "" ? [] : [[key, String(value)]],
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs).toString()}` : path;
}

/** With a body it is a POST. The answer may say `ok: false`. */
export async function exchange<T>(url: string, body?: object): Promise<T> {
  const isRaw = body instanceof Blob || body instanceof FormData;
  const sent = body && { method: "POST", body: isRaw ? body : toJson(body) };
  const response = await fetch(url, sent).catch((cause: unknown) => {
    throw new Unreachable(String(cause));
  });
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = isJson ? parseJson(await response.text()) : undefined;
  if (response.ok && isJson) return answer as T;
  throw failure(answer, `${url} answered ${response.status} ${response.statusText}.`);
}

/** Like `exchange`, and `ok: false` is an error too. */
export async function request<T>(url: string, body?: object): Promise<T> {
  const answer = await exchange<T>(url, body);
  if (fieldsOf(answer).ok === false) throw failure(answer, url);
  return answer;
}

function failure(answer: unknown, otherwise: string): Error {
  const { error } = fieldsOf(answer);
  return new Error(typeof error === "string" ? error : otherwise);
}
