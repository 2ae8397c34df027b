import { Check, LoaderCircle } from "lucide-react";
import type { ReactNode } from "react";

interface OptionProps {
  title: string;
  detail?: string;
  isCurrent: boolean;
  isBusy?: boolean;
  onPick: () => void;
  children?: ReactNode;
}

/** One row of a list to pick from. */
export function Option({ title, detail, isCurrent, isBusy, onPick, children }: OptionProps) {
  return (
    <li>
      <button type="button" className="wb-option dw-row" aria-current={isCurrent} onClick={onPick}>
        <span className="dw-grow">
          <span className="dw-clip">{title}</span>
          {detail && <span className="dw-clip dw-hint">{detail}</span>}
        </span>
        {children}
        {isBusy ? <LoaderCircle className="dw-spin" /> : <Check />}
      </button>
    </li>
  );
}
