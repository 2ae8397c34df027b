// DSH's models, for plugins.
import { randomUUID } from "node:crypto";
import type { Context } from "./dsh";
import { Refusal } from "./harness";
import type { ListedModel, ModelRequest } from "./types";

function service(ctx: Context) {
  const llm = ctx.get("llm");
  if (!llm)
    throw new Refusal("failed", "E_NO_LLM", "This DSH has no models. Add one in its settings.");
  return llm;
}

/** A provider that cannot list its models leaves the others listed. */
export async function listModels(ctx: Context): Promise<ListedModel[]> {
  const [llm, chosen] = [service(ctx), ctx.get("agentDefaultModel")?.currentSelection()];
  const lists = await Promise.all(
    llm.listProviders().map(({ id }) => llm.listModels(id).catch(() => [])),
  );
  const listed = lists.flat().map(async ({ provider, id: model, name }) => {
    const info = await llm.resolveModelInfo(provider, model).catch(() => undefined);
    const efforts = info?.reasoning?.efforts.map(({ id }) => id) ?? [];
    return {
      provider,
      model,
      name,
      reasoning_efforts: efforts,
      is_default: chosen?.provider === provider && chosen.model === model,
    };
  });
  return Promise.all(listed);
}

/** Sends its provider and model, and then each piece of text. */
export async function askModel(
  ctx: Context,
  request: ModelRequest,
  signal: AbortSignal,
  send: (value: unknown) => void,
) {
  const { provider, model } = await choose(ctx, request);
  send([provider, model]);
  const chunks = service(ctx).stream({
    provider,
    model,
    signal,
    messages: [
      {
        id: randomUUID(),
        role: "user",
        content: [{ type: "text", text: request.prompt }],
        source: { kind: "user" },
      },
    ],
    ...(request.system && { system: request.system }),
    ...(request.max_tokens && { maxTokens: request.max_tokens }),
    ...(request.reasoning_effort && { reasoningEffort: request.reasoning_effort }),
  });
  for await (const { type, text, reason } of chunks) {
    if (type === "text-delta" && text) send(text);
    if (reason?.failure) throw new Refusal("failed", reason.failure.code, reason.failure.message);
    if (reason?.kind === "max-tokens")
      throw new Refusal("failed", "MAX_TOKENS", "The reply was cut short by its length.");
  }
}

async function choose(ctx: Context, { provider, model }: ModelRequest) {
  if (provider && model) return { provider, model };
  const fits = (it: { provider: string; model: string }) =>
    (!provider || it.provider === provider) && (!model || it.model === model);
  const usual = ctx.get("agentDefaultModel")?.currentSelection();
  const found = usual && fits(usual) ? usual : (await listModels(ctx)).find(fits);
  if (!found)
    throw new Refusal(
      "failed",
      "NO_ADAPTER",
      `DSH has no model ${model ?? provider ?? "yet"}. Add one in its settings.`,
    );
  return found;
}
