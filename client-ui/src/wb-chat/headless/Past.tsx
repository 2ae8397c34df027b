import { useQuery } from "@tanstack/react-query";
import { formatBytes } from "../../ui/format";
import { type Text, useText } from "../../ui/language";
import { Loaded } from "../../ui/States";
import { transcriptQuery } from "../api/queries";
import type { Transcript } from "../api/types";
import type { Chat } from "../state/chats";
import { Earlier } from "../thread/Earlier";

function missing(t: Text, { tailOnly, bytes, readBytes, returned, total }: Transcript): string {
  const [read, size] = [formatBytes(readBytes), formatBytes(bytes)];
  const notes = [
    tailOnly &&
      t(`Only the last ${read} of ${size} were read.`, `共 ${size}，只读取了最后 ${read}。`),
    returned < total &&
      t(`These are the last ${returned} messages.`, `以下是最近的 ${returned} 条消息。`),
  ];
  return notes.filter(Boolean).join(" ");
}

export function Past({ past }: { past: NonNullable<Chat["past"]> }) {
  const [t, path] = [useText(), "path" in past ? past.path : undefined];
  const transcript = useQuery(transcriptQuery(path));
  if (!path) {
    const note = t(
      "The engine remembers this conversation, but its messages cannot be shown here.",
      "引擎记得这个对话，但这里无法显示之前的消息。",
    );
    return <Earlier messages={[]} note={note} />;
  }
  return (
    <Loaded query={transcript}>
      {(read) => <Earlier messages={read.messages} note={missing(t, read)} />}
    </Loaded>
  );
}
