// Who may use our routes. DSH checks nothing for a plugin's.
import type { IncomingMessage } from "node:http";
import type { Services } from "./dsh";

const LOOPBACK = /^(localhost|127(\.\d+){3}|\[::1\])$/;

function urlOf(text = ""): URL | undefined {
  return URL.canParse(text) ? new URL(text) : undefined;
}

/** The status that refuses a request, if any does. */
export function rejection(
  request: IncomingMessage,
  dsh: Services["connection"],
): number | undefined {
  const { host = "", origin, "sec-fetch-site": site = "none" } = request.headers;
  const asked = urlOf(`http://${host}`);
  const isOwnPage =
    /^(none|same-origin)$/.test(site) && (!origin || urlOf(origin)?.host === asked?.host);
  if (!asked || !isOwnPage) return 403;
  if (dsh.requestRejection) return dsh.requestRejection(request);
  // Any other name is a page that had its DNS point here.
  const isTrusted = dsh.trustedHosts?.some((it) =>
    [asked.host, asked.hostname].includes(it.toLowerCase()),
  );
  return LOOPBACK.test(asked.hostname) || isTrusted ? undefined : 403;
}

/** The origin for links, after an admitted request. Loopback never displaces one that others can reach. */
export function learnOrigin(
  request: IncomingMessage,
  protocol: string,
  before?: URL,
): URL | undefined {
  const { host = "", referer, "x-forwarded-proto": forwarded } = request.headers;
  const asked = urlOf(`${forwarded === "https" ? "https:" : protocol}//${host}`);
  // A gateway that rewrites `Host` leaves the page's address in `Referer`.
  return [asked, urlOf(referer), before].find((it) => it && !LOOPBACK.test(it.hostname)) ?? asked;
}
