// One listener on the window takes the panel's keys, so none is handled twice or by the page around.
import { type RefObject, useEffect } from "react";
import { typeInto } from "../editor/actions";
import type { Session } from "../state/session";
import type { Commands } from "./context";
import { type KeyContext, commandFor, nameOf } from "./keys";
import { closeNewestPopUp, isInLayer } from "./popUps";

const SEQUENCE_MS = 1000;

function contextOf(target: Element, key: string): KeyContext {
  if (target.closest(".cm-content")) return "edit";
  if (target.closest("input, textarea, select, .nb-ai")) return "field";
  const isOwnKey = key === "Enter" || (key === "ArrowDown" && target.hasAttribute("aria-haspopup"));
  return isOwnKey && target.closest("button, a, summary") ? "field" : "command";
}

function listen(panel: HTMLElement, session: Session, run: Commands["run"], signal: AbortSignal) {
  let wasPressedInside = false;
  let previous: KeyboardEvent | undefined;
  /** Keys that came before the new cell that they are meant for. */
  const early: KeyboardEvent[] = [];

  function handle(event: KeyboardEvent, context: KeyContext): boolean {
    const before = previous && event.timeStamp - previous.timeStamp < SEQUENCE_MS && !event.repeat;
    const command = commandFor(nameOf(event), context, before && previous ? nameOf(previous) : "");
    previous = command || context !== "command" ? undefined : event;
    if (command) run(command);
    return !!command;
  }

  async function replay() {
    let hasFailed = false;
    for (let event = early[0]; event; early.shift(), event = early[0]) {
      if ((await session.adding) === false) hasFailed = true;
      const { selected = "", isEditing } = session.view.get();
      const editor = isEditing ? session.editors.get(selected) : undefined;
      // Letters that were meant as text must not become commands.
      if (hasFailed && !editor) continue;
      if (!handle(event, editor ? "edit" : "command") && editor) typeInto(editor, event);
    }
  }

  function take(event: KeyboardEvent): boolean {
    const { target, key, isComposing } = event;
    if (!(target instanceof Element) || isComposing || isInLayer(target)) return false;
    if (key === "Escape" && closeNewestPopUp()) return true;
    // A click on blank space drops the focus to something around the panel.
    if (!panel.contains(target) && !(wasPressedInside && target.contains(panel))) return false;
    const isEarly = (!!session.adding || early.length > 0) && !target.matches("input");
    if (!isEarly) return handle(event, contextOf(target, key));
    if (early.push(event) === 1) void replay();
    return true;
  }

  const onKey = (event: KeyboardEvent) => {
    if (!take(event)) return;
    event.preventDefault();
    event.stopPropagation();
  };
  const onPress = ({ target }: Event) => {
    if (!isInLayer(target)) wasPressedInside = target instanceof Node && panel.contains(target);
  };
  addEventListener("keydown", onKey, { capture: true, signal });
  addEventListener("pointerdown", onPress, { capture: true, signal });
}

export function useKeys(
  panel: RefObject<HTMLElement>,
  isShown: boolean,
  session: Session,
  run: Commands["run"],
) {
  useEffect(() => {
    const listening = new AbortController();
    if (isShown && panel.current) listen(panel.current, session, run, listening.signal);
    return () => listening.abort();
  }, [panel, isShown, session, run]);
}
