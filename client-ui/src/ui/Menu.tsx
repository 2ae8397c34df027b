import { Ellipsis, type LucideIcon } from "lucide-react";
import { DropdownMenu } from "radix-ui";
import { IconButton } from "./Button";
import { useLanguage } from "./language";

export interface MenuItem {
  label: string;
  icon: LucideIcon;
  run: () => void;
}

export function Menu({ label, items }: { label: string; items: MenuItem[] }) {
  const language = useLanguage();
  return (
    <DropdownMenu.Root modal={false}>
      <DropdownMenu.Trigger asChild>
        <IconButton icon={Ellipsis} label={label} />
      </DropdownMenu.Trigger>
      <DropdownMenu.Portal>
        <DropdownMenu.Content
          className="dw dw-menu"
          lang={language}
          align="end"
          sideOffset={4}
          collisionPadding={8}
        >
          {items.map(({ label, icon: Icon, run }) => (
            // A dialog that it opens must find the focus back on the menu's button.
            <DropdownMenu.Item
              key={label}
              className="dw-menu-item"
              onSelect={() => setTimeout(run, 20)}
            >
              <Icon />
              {label}
            </DropdownMenu.Item>
          ))}
        </DropdownMenu.Content>
      </DropdownMenu.Portal>
    </DropdownMenu.Root>
  );
}
