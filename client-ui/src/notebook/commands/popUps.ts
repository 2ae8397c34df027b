// Pop-ups that are no dialogs or menus. Esc closes the newest, wherever the focus is.
import { type RefObject, useEffect } from "react";
import { useLatest } from "../../ui/hooks";
import type { CommandId } from "./commands";

const closers: (() => void)[] = [];

/** Whether an event's target is in a dialog or a menu, which look after themselves. */
export function isInLayer(target: EventTarget | null): boolean {
  return target instanceof Element && !!target.closest(".dw-scrim, .dw-menu");
}

/** Says whether there was one. */
export function closeNewestPopUp(): boolean {
  const close = closers.at(-1);
  close?.();
  return !!close;
}

/** A click outside `element` closes it too, except on the button of the command that opens it. */
export function usePopUp(
  element: RefObject<HTMLElement> | null,
  command: CommandId,
  onClose: () => void,
) {
  const latest = useLatest(onClose);
  useEffect(() => {
    const close = () => latest.current();
    // On a click and not on a press, or what is under the pointer would move before the release.
    let isOutside = false;
    const onPress = ({ target }: Event) => {
      isOutside =
        target instanceof Element &&
        element?.current?.contains(target) === false &&
        !target.closest(`[data-command="${command}"]`) &&
        !isInLayer(target);
    };
    const onClick = ({ detail }: MouseEvent) => isOutside && detail > 0 && close();
    const listening = new AbortController();
    addEventListener("pointerdown", onPress, { capture: true, signal: listening.signal });
    addEventListener("click", onClick, { capture: true, signal: listening.signal });
    closers.push(close);
    return () => {
      listening.abort();
      closers.splice(closers.indexOf(close), 1);
    };
  }, [element, command, latest]);
}
