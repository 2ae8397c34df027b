// Choices that this browser remembers.
import { storedIn } from "../../ui/store";

export const OUTLINE_WIDTH = 200;

export const outlineWidth = storedIn(
  "dsh-notebook.outline",
  (text) => Number(text) || OUTLINE_WIDTH,
  String,
);

export const hasGhostText = storedIn("dsh-notebook.ghost", (text) => text === "true", String);

/** Fields of a request to the model. Without them the server chooses. */
export const chosenModel = storedIn<{
  provider?: string;
  model?: string;
  reasoningEffort?: string;
}>(
  "dsh-notebook.model",
  (text) => Object.fromEntries(new URLSearchParams(text ?? "")),
  (choice) => new URLSearchParams(choice).toString(),
);
