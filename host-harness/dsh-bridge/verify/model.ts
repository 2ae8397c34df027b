// A scripted model on loopback, and the patch that gives DSH no other and no way out.
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";

export interface Asked {
  messages: { role: string; content: unknown }[];
  tools?: { function: { name: string } }[];
}

/** Text ends the turn. A call's arguments are JSON. */
export type Reply = string | [tool: string, json: string][];

/** Rows that would reach other machines, or cannot boot. A host ignores those that it lacks. */
const OFF = [
  "web-search-deepseek",
  "web-fetch-http",
  "session-title-llm",
  "web-deepseek-api",
  "ui-plugin-manager",
];

export async function startModel(script: (asked: Asked) => Reply) {
  const server = createServer((request, response) => {
    void json(request).then(
      (body) => {
        const reply = (body as Asked).tools ? script(body as Asked) : "A title";
        const choices = choicesFor(reply).map((choice) => JSON.stringify({ choices: [choice] }));
        response.writeHead(200, { "content-type": "text/event-stream" });
        response.end([...choices, "[DONE]"].map((data) => `data: ${data}\n\n`).join(""));
      },
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}`;

  const models = [{ id: "scripted", input: ["text", "image"] }];
  const mock = {
    api: "openai-completions",
    baseURL: `${url}/v1`,
    apiKeyEnv: "MOCK_API_KEY",
    models,
  };
  return {
    patch: [
      { id: "llm-pi-ai", config: { providers: { mock } } },
      { id: "agent-default-model", config: { provider: "mock", model: "scripted" } },
      ...OFF.map((id) => ({ id, disabled: true })),
    ],
    environment: {
      DSH_TELEMETRY_DISABLED: "1",
      MOCK_API_KEY: "mock",
      DEEPSEEK_BASE_URL: url,
      DEEPSEEK_SEARCH_BASE_URL: url,
    },
  };
}

function choicesFor(reply: Reply): object[] {
  if (typeof reply === "string")
    return [{ delta: { content: reply } }, { delta: {}, finish_reason: "stop" }];
  const calls = reply.map(([name, json], index) => ({
    index,
    id: `call_${randomUUID()}`,
    type: "function",
    function: { name, arguments: json },
  }));
  return [{ delta: { tool_calls: calls } }, { delta: {}, finish_reason: "tool_calls" }];
}
