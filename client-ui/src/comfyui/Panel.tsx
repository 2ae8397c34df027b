import { Images, RotateCcw, X } from "lucide-react";
import { type DOMAttributes, useRef, useSyncExternalStore } from "react";
import { IconButton } from "../ui/Button";
import { useText } from "../ui/language";
import { createStore, useStore } from "../ui/store";
import { queries } from "../ui/Surface";
import { type Geometry, fitted, storedGeometry } from "./geometry";
import { Studio } from "./Studio";

const KEY_STEPS: Record<string, [number, number]> = {
  ArrowLeft: [-16, 0],
  ArrowRight: [16, 0],
  ArrowUp: [0, -16],
  ArrowDown: [0, 16],
};

/** Undefined until it is first opened. */
const isOpen = createStore<boolean | undefined>(undefined);

function onResize(listener: () => void) {
  addEventListener("resize", listener);
  return () => removeEventListener("resize", listener);
}

export function HeaderAction() {
  const [t, open] = [useText(), useStore(isOpen)];
  const toggle = () => {
    isOpen.set(!open);
    if (!open) void queries.refetchQueries({ queryKey: ["connection"], stale: true });
  };
  return (
    <IconButton
      icon={Images}
      label={t("ComfyUI panel", "ComfyUI 面板")}
      aria-expanded={!!open}
      onClick={toggle}
    />
  );
}

/** Once opened it stays, hidden, so that closing it loses nothing that was typed. */
export function Panel() {
  const [t, open] = [useText(), useStore(isOpen)];

  useSyncExternalStore(onResize, () => `${innerWidth} ${innerHeight}`);
  const geometry = fitted(useStore(storedGeometry));
  const moving = useDrag(geometry, (from, right, down) => ({
    ...from,
    x: from.x + right,
    y: from.y + down,
  }));
  const sizing = useDrag(geometry, (from, right, down) => ({
    ...from,
    width: from.width + right,
    height: from.height + down,
  }));
  if (open === undefined) return null;
  const { x: left, y: top, width, height } = geometry;
  return (
    <section
      className="cf-panel"
      style={{ left, top, width, height }}
      hidden={!open}
      aria-label={t("ComfyUI panel", "ComfyUI 面板")}
    >
      <div className="cf-panel-head">
        <button
          type="button"
          className="cf-panel-grip dw-heading"
          title={t("Drag, or use the arrow keys", "拖动，或使用方向键")}
          {...moving}
        >
          ComfyUI
        </button>
        <IconButton
          icon={RotateCcw}
          label={t("Reset place and size", "重置位置和大小")}
          onClick={() => storedGeometry.set(undefined)}
        />
        <IconButton icon={X} label={t("Close", "关闭")} onClick={() => isOpen.set(false)} />
      </div>
      <Studio paste="hover" />
      <button
        type="button"
        className="cf-panel-corner"
        aria-label={t("Resize", "调整大小")}
        {...sizing}
      />
    </section>
  );
}

/** Handlers for a handle that the pointer or the arrow keys move. */
function useDrag(
  geometry: Geometry,
  change: (from: Geometry, right: number, down: number) => Geometry,
): DOMAttributes<HTMLElement> {
  const start = useRef({ geometry, x: 0, y: 0 });
  return {
    onPointerDown({ currentTarget, pointerId, clientX, clientY }) {
      currentTarget.setPointerCapture(pointerId);
      start.current = { geometry, x: clientX, y: clientY };
    },
    onPointerMove({ currentTarget, pointerId, clientX, clientY }) {
      const { geometry, x, y } = start.current;
      if (currentTarget.hasPointerCapture(pointerId))
        storedGeometry.set(fitted(change(geometry, clientX - x, clientY - y)));
    },
    onKeyDown(event) {
      const step = KEY_STEPS[event.key];
      if (!step) return;
      event.preventDefault();
      storedGeometry.set(fitted(change(geometry, ...step)));
    },
  };
}
