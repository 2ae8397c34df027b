import { fieldsOf, parseJson, toJson } from "./json";

/** The harness itself did not answer. */
export class Unreachable extends Error {}

/** A route said no. Some give a code for programs, with details. */
export class Refused extends Error {
  constructor(
    message: string,
    readonly code?: unknown,
    readonly details?: unknown,
    readonly status?: number,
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
  const response = await reach(url, sent);
  const isJson = response.headers.get("content-type")?.includes("json");
  const answer = isJson ? parseJson(await response.text()) : undefined;
  if (response.ok && isJson) return answer as T;
  throw failure(answer, statusOf(url, response), response.status);
}

/** Like `exchange`, and `ok: false` is an error too. */
export async function request<T>(url: string, body?: object, method?: string): Promise<T> {
  const answer = await exchange<T>(url, body, method);
  if (fieldsOf(answer).ok === false) throw failure(answer, url);
  return answer;
}

/** Settles once the route has answered. The lines of its body follow as they come. */
export async function requestLines(url: string, signal: AbortSignal, body?: object) {
  const response = await reach(url, {
    signal,
    ...(body && { method: "POST", body: toJson(body) }),
  });
  if (response.ok && response.body) return linesOf(response.body);
  throw failure(
    await response.json().catch(() => undefined),
    statusOf(url, response),
    response.status,
  );
}

async function* linesOf(body: NonNullable<Response["body"]>) {
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  for (let read = await reader.read(); !read.done; read = await reader.read()) {
    const lines = (rest + read.value).split("\n");
    rest = lines.pop() ?? "";
    yield* lines;
  }
}

function reach(url: string, sent?: RequestInit): Promise<Response> {
  return fetch(url, sent).catch((cause: unknown) => {
    throw new Unreachable(String(cause));
  });
}

function statusOf(url: string, { status, statusText }: Response): string {
  return `${url} answered ${status} ${statusText}.`;
}

function failure(answer: unknown, otherwise: string, status?: number): Error {
  const { error, ...rest } = fieldsOf(answer);
  const { message = error, code, details } = { ...rest, ...fieldsOf(error) };
  return new Refused(typeof message === "string" ? message : otherwise, code, details, status);
}
