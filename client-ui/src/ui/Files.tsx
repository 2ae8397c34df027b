// The ways in which files come into the page.

import { type ReactNode, useEffect, useRef, useState } from "react";
import { Button, type ButtonProps } from "./Button";
import { useLatest } from "./hooks";

type OnFiles = (files: File[]) => void;

export function FileButton({
  accept,
  multiple,
  onFiles,
  ...props
}: ButtonProps & { accept?: string; multiple?: boolean; onFiles: OnFiles }) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button onClick={() => input.current?.click()} {...props} />
      <input
        ref={input}
        type="file"
        hidden
        accept={accept}
        multiple={multiple}
        onChange={({ target }) => {
          if (target.files?.length) onFiles([...target.files]);
          target.value = "";
        }}
      />
    </>
  );
}

interface DropAreaProps {
  /** Shown while files are dragged over it. */
  label: string;
  /** When it takes a paste. `last` leaves one to any other area that wants it. */
  paste: "hover" | "always" | "last";
  className?: string;
  onFiles: OnFiles;
  /** For text that is pasted outside any field. */
  onText?: (text: string) => void;
  children: ReactNode;
}

export function DropArea({
  label,
  paste,
  className = "",
  onFiles,
  onText,
  children,
}: DropAreaProps) {
  const area = useRef<HTMLDivElement>(null);
  const [over, setOver] = useState(false);
  const handlers = useLatest({ onFiles, onText });

  useEffect(() => {
    const take = (event: ClipboardEvent) => {
      const isMeant =
        area.current?.offsetParent &&
        (paste !== "hover" || area.current.matches(":hover, :focus-within"));
      const [files, text] = [
        [...(event.clipboardData?.files ?? [])],
        event.clipboardData?.getData("text"),
      ];
      const inField =
        event.target instanceof Element &&
        event.target.closest("input, textarea, [contenteditable]");
      if (!isMeant || event.defaultPrevented || (inField && text)) return;
      if (files.length) {
        event.preventDefault();
        handlers.current.onFiles(files);
      } else if (text) {
        handlers.current.onText?.(text);
      }
    };
    document.addEventListener("paste", take, paste !== "last");
    return () => document.removeEventListener("paste", take, paste !== "last");
  }, [paste, handlers]);

  return (
    <div
      ref={area}
      className={`dw-drop ${className}`}
      data-over={over ? label : undefined}
      onDragOver={(event) => {
        if (!event.dataTransfer.types.includes("Files")) return;
        // An area inside this one has the first say.
        setOver(!event.defaultPrevented);
        event.preventDefault();
      }}
      onDragLeave={() => setOver(false)}
      onDrop={(event) => {
        setOver(false);
        if (event.defaultPrevented || !event.dataTransfer.files.length) return;
        event.preventDefault();
        onFiles([...event.dataTransfer.files]);
      }}
    >
      {children}
    </div>
  );
}
