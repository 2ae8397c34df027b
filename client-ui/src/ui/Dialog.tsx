import { useMutation } from "@tanstack/react-query";
import { X } from "lucide-react";
import { Dialog as Primitive } from "radix-ui";
import { type KeyboardEventHandler, type ReactNode, useId, useState } from "react";
import { Button, type ButtonProps, IconButton } from "./Button";
import { useLanguage, useText } from "./language";
import { Boundary, Failure } from "./States";

interface DialogProps {
  title: string;
  size?: "small" | "medium" | "large" | "full";
  footer?: ReactNode;
  onClose: () => void;
  onKeyDown?: KeyboardEventHandler;
  children: ReactNode;
}

/** It is open for as long as it is rendered. */
export function Dialog({
  title,
  size = "small",
  footer,
  onClose,
  onKeyDown,
  children,
}: DialogProps) {
  const [t, language] = [useText(), useLanguage()];
  const [opener] = useState(document.activeElement);
  return (
    <Primitive.Root open onOpenChange={onClose}>
      <Primitive.Portal>
        <Primitive.Overlay className="dw dw-scrim" lang={language}>
          <Primitive.Content
            className="dw-dialog"
            data-size={size}
            aria-describedby={undefined}
            onKeyDown={onKeyDown}
            onOpenAutoFocus={(event) => {
              event.preventDefault();
              const content = event.target as HTMLElement;
              (content.querySelector<HTMLElement>("input[type=text]") ?? content).focus();
            }}
            onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
          >
            <div className="dw-dialog-head">
              <Primitive.Title className="dw-title dw-grow dw-clip">{title}</Primitive.Title>
              <IconButton icon={X} label={t("Close", "关闭")} onClick={onClose} />
            </div>
            <div className="dw-dialog-body">
              <Boundary>{children}</Boundary>
            </div>
            {footer && <div className="dw-dialog-foot">{footer}</div>}
          </Primitive.Content>
        </Primitive.Overlay>
      </Primitive.Portal>
    </Primitive.Root>
  );
}

export interface Choice {
  label: string;
  look?: ButtonProps["look"];
  run: () => unknown;
}

interface AskProps {
  title: string;
  /** The last one is what Enter does in a field. */
  choices: Choice[];
  onClose: () => void;
  children: ReactNode;
}

/** Closes once a choice has run. One that fails leaves it open, with the reason. */
export function Ask({ title, choices, onClose, children }: AskProps) {
  const [t, form] = [useText(), useId()];
  const choose = useMutation({
    mutationFn: async (at: number) => await choices.at(at)?.run(),
    onSuccess: onClose,
  });
  const buttons = choices.map(({ label, look }, at) => {
    const busy = choose.isPending && choose.variables === at;
    const acts =
      at === choices.length - 1
        ? ({ type: "submit", form } as const)
        : { onClick: () => choose.mutate(at) };
    return (
      <Button key={label} look={look} busy={busy} {...acts}>
        {label}
      </Button>
    );
  });
  const footer = (
    <>
      <Button onClick={onClose}>{t("Cancel", "取消")}</Button>
      {buttons}
    </>
  );
  return (
    <Dialog title={title} onClose={onClose} footer={footer}>
      <form
        id={form}
        className="dw-stack"
        onSubmit={(event) => {
          event.preventDefault();
          event.stopPropagation();
          choose.mutate(choices.length - 1);
        }}
      >
        {children}
        <Failure error={choose.error} />
      </form>
    </Dialog>
  );
}
