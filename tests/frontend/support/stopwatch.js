// A DSH plugin for the benchmarks. `POST /stopwatch` calls a tool as DSH does, and answers the time in ms.
import { randomUUID } from "node:crypto";
import { json } from "node:stream/consumers";

export const inject = ["tools", "webServer"];

export function apply(ctx) {
  const handler = async (request, response) => {
    const call = {
      ...(await json(request)),
      callId: randomUUID(),
      signal: new AbortController().signal,
    };
    const started = performance.now();
    const { error } = await ctx.tools.execute(call);
    response.end(JSON.stringify(error?.message ?? performance.now() - started));
  };
  ctx.effect(() => ctx.webServer.register({ kind: "exact", path: "/stopwatch", handler }));
}
