import { type RefObject, useLayoutEffect } from "react";
import { useSession, useView } from "../state/context";

const SETTLE_MS = 600;

let holding = new AbortController();

/** After a long jump the cells around are filled in, which would push the element away again. */
function scrollAndHold(element: Element, block: ScrollLogicalPosition) {
  holding.abort();
  const hold = (holding = new AbortController());
  const { signal } = hold;
  const scroll = () => element.scrollIntoView({ block });
  const observer = new ResizeObserver(scroll);
  observer.observe(element.closest(".nb-cells") ?? element);
  signal.addEventListener("abort", () => observer.disconnect());
  for (const kind of ["wheel", "pointerdown"])
    addEventListener(kind, () => hold.abort(), { capture: true, signal });
  setTimeout(() => hold.abort(), SETTLE_MS);
  scroll();
}

/** Brings a cell into sight when it is wanted there, and gives it the focus or a flash. */
export function useWanted(cellId: string, element: RefObject<HTMLElement>) {
  const session = useSession();
  const wanted = useView((view) => (view.wanted?.cellId === cellId ? view.wanted : undefined));
  useLayoutEffect(() => {
    const cell = element.current;
    if (!wanted || !cell) return;
    const { then, block = "nearest" } = wanted;
    const editor = session.view.get().isEditing ? session.editors.get(cellId) : undefined;
    if (then === "focus" && editor) editor.focus();
    else if (then === "focus") cell.focus({ preventScroll: true });
    if (then === "flash") {
      const backgroundColor = "color-mix(in srgb, var(--dw-accent) 22%, transparent)";
      cell.animate([{ backgroundColor, offset: 0 }], { duration: 1600, easing: "ease-in" });
    }
    if (then !== "flash" || !session.isTyping)
      scrollAndHold(cell.querySelector(".nb-input") ?? cell, block);
    session.show({ wanted: undefined });
  }, [session, wanted, cellId, element]);
}
