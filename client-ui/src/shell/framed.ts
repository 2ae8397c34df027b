// The side of a third party's frame.

/** A request. It comes with a port, which gets the head, each piece and null, or an error's text. */
export interface Wish {
  path: string;
  method: string;
  headers: [string, string][];
  body?: Blob;
}

export interface Look {
  language: string;
  style: string;
  /** A frame is transparent only where it has the colour scheme of its parent. */
  scheme: string;
}

/** Its text runs first in the frame, so it may use nothing from outside itself. */
export function insideFrame() {
  const host = parent.parent;
  addEventListener("message", ({ source, data }: MessageEvent<Look>) => {
    if (source === host)
      Object.assign(document.documentElement, { lang: data.language, style: data.style });
  });
  host.postMessage({}, "*");

  window.fetch = async (input, init) => {
    const base = "http://routes.invalid";
    const request = new Request(input instanceof Request ? input : new URL(input, base), init);
    const { origin, pathname, search } = new URL(request.url);
    if (origin !== base) throw new TypeError("A plugin's page can fetch only its own routes.");
    const [{ method }, body, { port1: port, port2 }] = [
      request,
      await request.blob(),
      new MessageChannel(),
    ];
    const wish: Wish = {
      path: pathname + search,
      method,
      headers: [...request.headers],
      body: body.size ? body : undefined,
    };
    host.postMessage(wish, "*", [port2]);
    const cancel = () => port.postMessage(null);
    request.signal.addEventListener("abort", cancel);

    return new Promise((resolve, reject) => {
      const start = (pieces: ReadableStreamDefaultController) => {
        port.onmessage = ({ data }: MessageEvent<Uint8Array | ResponseInit | string | null>) => {
          if (data === null) pieces.close();
          else if (data instanceof Uint8Array) pieces.enqueue(data);
          else if (typeof data === "string")
            [reject, pieces.error.bind(pieces)].forEach((fail) => fail(new TypeError(data)));
          else
            resolve(new Response([204, 205, 304].includes(data.status ?? 0) ? null : stream, data));
        };
      };
      const stream = new ReadableStream({ start, cancel });
    });
  };
}
