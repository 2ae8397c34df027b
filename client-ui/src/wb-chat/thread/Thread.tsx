import { ArrowDown } from "lucide-react";
import { type ReactNode, useLayoutEffect, useRef, useState } from "react";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import type { Turn } from "../state/turn";
import { TurnView } from "./TurnView";

const NEAR = 32;

/** Keeps the end in view as the content grows, until the user scrolls up. */
function useFollowing(turnCount: number) {
  const [frame, content] = [useRef<HTMLDivElement>(null), useRef<HTMLDivElement>(null)];
  const last = useRef({ top: 0, follows: true });
  const [isAway, setAway] = useState(false);
  const toEnd = () => frame.current?.scrollTo({ top: frame.current.scrollHeight });

  useLayoutEffect(() => {
    last.current.follows = true;
    const observer = new ResizeObserver(() => {
      if (last.current.follows) frame.current?.scrollTo({ top: frame.current.scrollHeight });
    });
    for (const { current } of [frame, content]) if (current) observer.observe(current);
    return () => observer.disconnect();
  }, [frame, content, turnCount]);

  // The content may have grown again by now, so being far from the end is not enough.
  const onScroll = () => {
    const { scrollTop: top = 0, scrollHeight = 0, clientHeight = 0 } = frame.current ?? {};
    const gap = scrollHeight - clientHeight - top;
    const follows = top < last.current.top ? gap < 2 : last.current.follows || gap < NEAR;
    last.current = { top, follows };
    setAway(!follows);
  };
  return { frame, content, isAway, toEnd, onScroll };
}

interface ThreadProps {
  turns: Turn[];
  isPlain?: boolean;
  /** What stands above the turns. */
  children: ReactNode;
}

export function Thread({ turns, isPlain = false, children }: ThreadProps) {
  const [t, { frame, content, isAway, toEnd, onScroll }] = [useText(), useFollowing(turns.length)];
  return (
    <div className="wb-thread dw-column">
      <div
        ref={frame}
        className="dw-scroll"
        role="log"
        aria-label={t("Messages", "消息")}
        tabIndex={0}
        onScroll={onScroll}
      >
        <div ref={content} className="wb-messages">
          {children}
          {turns.map((turn, at) => (
            <TurnView key={at} turn={turn} isLast={at === turns.length - 1} isPlain={isPlain} />
          ))}
        </div>
      </div>
      {isAway && (
        <IconButton
          className="wb-to-end"
          icon={ArrowDown}
          label={t("Go to the end", "回到底部")}
          onClick={toEnd}
        />
      )}
    </div>
  );
}
