// Moves a cell that is dragged by its gutter.
import { type DOMAttributes, type DragEvent, useRef, useState } from "react";
import { useSession } from "../state/context";

interface Drop {
  cellId?: string;
  side: "before" | "after";
}

function slotOf({ target }: DragEvent) {
  return target instanceof Element ? target.closest<HTMLElement>(".nb-slot") : null;
}

export function useDragging(): { drop?: Drop; handlers: DOMAttributes<HTMLElement> } {
  const [session, dragged] = [useSession(), useRef<string>()];
  const [drop, setDrop] = useState<Drop>();
  const end = () => {
    dragged.current = undefined;
    setDrop(undefined);
  };
  const handlers: DOMAttributes<HTMLElement> = {
    onDragStart(event) {
      const slot = slotOf(event);
      if (!slot || !(event.target as Element).matches(".nb-gutter")) return;
      dragged.current = slot.dataset.cell;
      event.dataTransfer.setData("application/x-notebook-cell", dragged.current ?? "");
      event.dataTransfer.setDragImage(slot, 16, 16);
    },
    onDragOver(event) {
      const slot = slotOf(event);
      if (!dragged.current) return;
      event.preventDefault();
      if (!slot) return;
      const { top, height } = slot.getBoundingClientRect();
      const [cellId, side] = [
        slot.dataset.cell,
        event.clientY < top + height / 2 ? "before" : "after",
      ] as const;
      if (cellId !== drop?.cellId || side !== drop?.side) setDrop({ cellId, side });
    },
    onDrop(event) {
      const cellId = dragged.current;
      if (!cellId) return;
      event.preventDefault();
      end();
      const at = session.cells
        .filter(({ id }) => id !== cellId)
        .findIndex(({ id }) => id === drop?.cellId);
      const toIndex = drop?.side === "after" ? at + 1 : at;
      if (at >= 0) session.attempt(() => session.send("cell/move", { cellId, toIndex }));
    },
    onDragEnd: end,
  };
  handlers.onDragEnter = handlers.onDragOver;
  return { drop, handlers };
}
