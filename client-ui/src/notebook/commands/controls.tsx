// Buttons and menus that are made from the table of commands.
import { Check } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import type { ReactElement, ReactNode } from "react";
import { Button, type ButtonProps, IconButton } from "../../ui/Button";
import { type Text, useLanguage, useText } from "../../ui/language";
import { COMMANDS, type CommandId } from "./commands";
import { useCommands } from "./context";
import { shortcutOf } from "./keys";

function tipOf(id: CommandId, t: Text): string {
  const { label, hint } = COMMANDS[id];
  return [t(...label), shortcutOf(id), hint && t(...hint)].filter(Boolean).join(" · ");
}

interface CommandButtonProps extends Omit<ButtonProps, "id"> {
  id: CommandId;
  hasText?: boolean;
}

export function CommandButton({ id, hasText, ...props }: CommandButtonProps) {
  const [t, { run }, { label, icon }] = [useText(), useCommands(), COMMANDS[id]];
  const shared = { title: tipOf(id, t), "data-command": id, onClick: () => run(id), ...props };
  return hasText || !icon ? (
    <Button icon={icon} {...shared}>
      {t(...label)}
    </Button>
  ) : (
    <IconButton icon={icon} label={t(...label)} {...shared} />
  );
}

export function Dropdown({ button, children }: { button: ReactElement; children: ReactNode }) {
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>{button}</DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="dw dw-menu nb-menu"
          lang={useLanguage()}
          align="end"
          sideOffset={4}
          collisionPadding={8}
        >
          {children}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}

export function Divider() {
  return <DropdownMenu.Separator className="nb-menu-line" />;
}

export function Caption({ children }: { children: ReactNode }) {
  return <DropdownMenu.Label className="nb-menu-caption dw-hint">{children}</DropdownMenu.Label>;
}

export function CommandItems({ ids }: { ids: CommandId[] }) {
  const [t, { run }] = [useText(), useCommands()];
  return ids.map((id) => {
    const { label, icon: Icon } = COMMANDS[id];
    return (
      <DropdownMenu.Item
        key={id}
        className="dw-menu-item"
        title={tipOf(id, t)}
        // The menu gives the focus back to its button first, or it would take it from what opens.
        onSelect={() => setTimeout(() => run(id), 20)}
      >
        {Icon && <Icon />}
        <span className="dw-grow">{t(...label)}</span>
        <kbd aria-hidden>{shortcutOf(id)}</kbd>
      </DropdownMenu.Item>
    );
  });
}

interface OptionProps {
  isChosen: boolean;
  disabled?: boolean;
  detail?: string | null;
  onChoose: () => void;
  children: ReactNode;
}

export function Option({ isChosen, disabled, detail, onChoose, children }: OptionProps) {
  return (
    <DropdownMenu.CheckboxItem
      className="dw-menu-item"
      checked={isChosen}
      disabled={disabled}
      onSelect={onChoose}
    >
      <Check visibility={isChosen ? "visible" : "hidden"} />
      <div className="dw-grow">
        {children}
        {detail && <div className="dw-hint">{detail}</div>}
      </div>
    </DropdownMenu.CheckboxItem>
  );
}
