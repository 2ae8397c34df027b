import { afterEach, expect, test, vi } from "vitest";
import { follow } from "./follow";
import { newTurn, replyText } from "./turn";

const delta = (id: number, text: string) =>
  `id: ${id}\nevent: delta\ndata: {"type":"delta","text":"${text}"}\n\n`;

/** Each rejoin gets the next answer, and then none. */
async function followed(...answers: Response[]) {
  const asked: string[] = [];
  vi.useFakeTimers();
  vi.stubGlobal("window", globalThis);
  vi.stubGlobal("fetch", (url: string) => {
    const answer = answers[asked.push(url) - 1];
    return answer ? Promise.resolve(answer) : Promise.reject(new Error("offline"));
  });
  const following = follow({ ...newTurn("Hi"), id: "t" }, new AbortController().signal, vi.fn());
  await vi.runAllTimersAsync();
  return { turn: await following, after: asked.map((url) => url.split("after=")[1]) };
}

afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test("a stream that breaks within an event goes on after the last whole one", async () => {
  const { turn, after } = await followed(
    new Response(`${delta(1, "a")}: ping\n\n${delta(2, "b").slice(0, -1)}`),
    new Response("Bad gateway", { status: 502 }),
    new Response(`${delta(2, "b")}id: 3\nevent: exit\ndata: {"type":"exit","code":0}\n\n`),
  );
  expect([replyText(turn), turn.phase, after]).toEqual(["ab", "ended", ["0", "1", "1"]]);
});

test("a turn is broken while nothing answers, and lost once it is unknown", async () => {
  expect((await followed()).turn.phase).toBe("broken");
  expect((await followed(Response.json({ error: "No" }, { status: 404 }))).turn.phase).toBe("lost");
});
