import { useText } from "../../ui/language";

/** The usual tags are stored in Chinese, as in libraries and presets from the original plugin. */
const ENGLISH = new Map([
  ["图生图", "Image to image"],
  ["文生图", "Text to image"],
  ["文生视频", "Text to video"],
  ["图生视频", "Image to video"],
  ["参考生视频", "Reference to video"],
  ["文生音频", "Text to audio"],
  ["参考生音频", "Reference to audio"],
]);

export const USUAL_TAGS = [...ENGLISH.keys()];

export function useTagName(): (tag: string) => string {
  const t = useText();
  return (tag) => t(ENGLISH.get(tag) ?? tag, tag);
}
