import { LoaderCircle, type LucideIcon } from "lucide-react";
import { type ComponentPropsWithoutRef, forwardRef } from "react";

export interface ButtonProps extends ComponentPropsWithoutRef<"button"> {
  look?: "plain" | "primary" | "danger" | "quiet";
  icon?: LucideIcon;
  /** It keeps the focus, and takes no click. */
  busy?: boolean;
}

export const Button = forwardRef<HTMLButtonElement, ButtonProps>(function Button(
  { look = "plain", icon: Icon, busy, className = "", children, onClick, ...props },
  ref,
) {
  return (
    <button
      ref={ref}
      type="button"
      className={`dw-button ${className}`}
      data-look={look}
      aria-busy={busy}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...props}
    >
      {busy ? <LoaderCircle className="dw-spin" /> : Icon && <Icon />}
      {children}
    </button>
  );
});

export const IconButton = forwardRef<
  HTMLButtonElement,
  ButtonProps & { icon: LucideIcon; label: string }
>(function IconButton({ label, className = "", ...props }, ref) {
  return (
    <Button
      ref={ref}
      look="quiet"
      className={`dw-icon-button ${className}`}
      aria-label={label}
      title={label}
      {...props}
    />
  );
});
