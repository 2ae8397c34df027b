// Streams requests from DSH's server to the harness's, which listens on loopback behind a token.
import { Agent, type IncomingMessage, type ServerResponse, request as send } from "node:http";
import { pipeline } from "node:stream";
import { learnOrigin, rejection } from "./admission";
import type { Context, Handler } from "./dsh";
import type { Offers } from "./offers";
import type { Served } from "./types";

const OWN_PREFIX = "/dsh-wasm";
/** DSH's login, what has been checked here, and what belongs to one connection. */
const WITHHELD =
  /^(cookie|authorization|host|origin|referer|sec-fetch-.*|connection|keep-alive|upgrade)$/;

/** Gives the origin at which people reach DSH, while it serves a page. */
export function serveRoutes(ctx: Context, offers: Offers): () => string | undefined {
  const { harness } = offers;
  let origin: (() => string) | undefined;

  // Without `connection` nothing could be checked, so nothing is served.
  ctx.inject(["webServer", "connection"], (ctx) => {
    const [{ webServer }, agent] = [ctx, new Agent({ keepAlive: true })];
    const protocol = webServer.protocol ?? "http:";
    let learnt: URL | undefined;
    let server: [generation: number, Served] | undefined;
    origin = () => learnt?.origin ?? `${protocol}//127.0.0.1:${webServer.port}`;
    ctx.effect(() => () => {
      origin = undefined;
      agent.destroy();
    });

    const answer = async (request: IncomingMessage, response: ServerResponse) => {
      const refused = rejection(request, ctx.connection);
      // The harness checks a signed link itself. It gets one without the token.
      if (refused && !/[?&]sig=[\w-]+$/.test(request.url ?? "")) {
        reply(response, refused, { error: "Open this from DSH's own page." });
        return;
      }
      if (!refused) learnt = learnOrigin(request, protocol, learnt);
      if (!refused && request.url === `${OWN_PREFIX}/bridge`) {
        const plugins = offers.plugins.map(({ name }) => name);
        reply(response, 200, { plugins, problems: offers.problems });
        return;
      }
      if (harness.failure || server?.[0] !== harness.generation) {
        const served = await harness.ask({ method: "serve" });
        server = [harness.generation, served];
      }
      const { port, token } = server[1];
      forward(request, response, { agent, port }, refused ? undefined : token);
    };
    const handler: Handler = (request, response) => {
      answer(request, response).catch((error: unknown) =>
        reply(response, 503, { error: (error as Error).message }),
      );
    };
    const register = (path: string) => webServer.register({ kind: "prefix", path, handler });
    ctx.effect(() => register(OWN_PREFIX));
    offers.keep(ctx, "route", ({ routePrefix }) => (routePrefix ? [routePrefix] : []), register);
  });
  return () => origin?.();
}

function reply(response: ServerResponse, status: number, body: object) {
  if (response.headersSent) return void response.destroy();
  response.writeHead(status, { "content-type": "application/json", "cache-control": "no-store" });
  response.end(JSON.stringify(body));
}

function forward(
  request: IncomingMessage,
  response: ServerResponse,
  target: { agent: Agent; port: number },
  token?: string,
) {
  const headers = Object.entries(request.headers).filter(([name]) => !WITHHELD.test(name));
  if (token) headers.push(["authorization", `Bearer ${token}`]);
  const { method, url: path } = request;
  const sent = send({
    ...target,
    host: "127.0.0.1",
    method,
    path,
    headers: Object.fromEntries(headers),
  });
  sent.on("error", ({ message }) =>
    reply(response, 502, { error: `The harness did not answer: ${message}` }),
  );
  sent.on("response", (answer) => {
    // DSH would compress the answer otherwise, and hold its pieces back.
    const control = `${answer.headers["cache-control"] ?? "no-store"}, no-transform`;
    response.writeHead(answer.statusCode ?? 502, { ...answer.headers, "cache-control": control });
    pipeline(answer, response, () => undefined);
  });
  response.on("close", () => response.writableFinished || sent.destroy());
  request.pipe(sent);
}
