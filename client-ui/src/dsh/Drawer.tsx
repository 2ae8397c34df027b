// Holds a side panel where DSH has no right sidebar.
import { X } from "lucide-react";
import { type ReactNode, useLayoutEffect } from "react";
import { IconButton } from "../ui/Button";
import { useText } from "../ui/language";
import { storedIn, useStore } from "../ui/store";

const [LEAST, USUAL] = [360, 520];
const CHAT_WIDTH = 520;
const storedWidth = storedIn("dsh-wasm.drawer", (text) => Number(text) || USUAL, String);

interface DrawerProps {
  title: string;
  onClose: () => void;
  children: ReactNode;
}

export function Drawer({ title, onClose, children }: DrawerProps) {
  const [t, width] = [useText(), useStore(storedWidth)];
  // The page makes room while it has any, or the drawer would cover the chat's Send button.
  useLayoutEffect(() => {
    const room = document.createElement("style");
    room.textContent = `@media (min-width: ${width + CHAT_WIDTH}px) {
      body { box-sizing: border-box; padding-right: ${width}px; }
    }`;
    document.head.append(room);
    return () => room.remove();
  }, [width]);
  return (
    <aside className="dw-drawer" style={{ width }} aria-label={title}>
      <div
        className="dw-drawer-edge"
        onPointerDown={({ currentTarget, pointerId }) => currentTarget.setPointerCapture(pointerId)}
        onPointerMove={({ currentTarget, pointerId, clientX }) => {
          if (currentTarget.hasPointerCapture(pointerId))
            storedWidth.set(Math.max(LEAST, innerWidth - Math.max(0, clientX)));
        }}
        onDoubleClick={() => storedWidth.set(USUAL)}
      />
      <div className="dw-drawer-head dw-row">
        <strong className="dw-grow">{title}</strong>
        <IconButton icon={X} label={t("Close", "关闭")} onClick={onClose} />
      </div>
      {children}
    </aside>
  );
}
