import { memo, startTransition, useEffect, useRef, useState } from "react";
import { Boundary } from "../../ui/States";
import type { Cell } from "../api/types";
import { type CellProps, CellView } from "./CellView";
import type { Nearness } from "./nearness";

interface SlotProps extends CellProps {
  nearness: Nearness;
  /** It is rendered wherever it is. */
  isNeeded: boolean;
  drop?: "before" | "after";
}

function guessHeight({ source, outputs }: Cell): number {
  return 34 + 19 * source.split("\n").length + 40 * outputs.length;
}

/** A cell's place in the list. Far from the viewport it is empty, and only keeps its height. */
export const Slot = memo(function Slot({ nearness, isNeeded, drop, ...props }: SlotProps) {
  const [element, height] = [useRef<HTMLDivElement>(null), useRef<number>()];
  const [isNear, setNear] = useState(false);
  useEffect(() => {
    let wasNear = false;
    if (!element.current) return;
    return nearness.watch(element.current, (isNearNow, measured) => {
      if (isNearNow === wasNear) return;
      [wasNear, height.current] = [isNearNow, measured];
      startTransition(() => setNear(isNearNow));
    });
  }, [nearness, element, height]);
  // It is about to be scrolled to, and must not be emptied on the way.
  if (isNeeded && !isNear) setNear(true);
  const isFilled = isNear || props.isActive;
  return (
    <div
      ref={element}
      className="nb-slot"
      data-cell={props.cell.id}
      data-drop={drop}
      style={isFilled ? undefined : { height: height.current ?? guessHeight(props.cell) }}
    >
      {isFilled && (
        <Boundary>
          <CellView {...props} />
        </Boundary>
      )}
    </div>
  );
});
