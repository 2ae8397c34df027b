// The studio in DSH. Its overlay is told no conversation, so the header's slot passes that on.

import { Workflow } from "lucide-react";
import { lazy, Suspense, useEffect } from "react";
import type { SlotProps } from "../../contract";
import { IconButton } from "../../ui/Button";
import { useText } from "../../ui/language";
import { createStore, useStore } from "../../ui/store";
import type { Place } from "../navigation";
import { Root } from "../Root";

const FullScreen = lazy(() => import("./FullScreen"));

const current = createStore<string | undefined>(undefined);
/** Undefined until it is first opened. After that it is only hidden, so that closing loses no work. */
const studio = createStore<{ isOpen: boolean; conversation?: string; wanted?: Place } | undefined>(
  undefined,
);

export function openStudio(conversation?: string, wanted = studio.get()?.wanted) {
  studio.set({ isOpen: true, conversation, wanted });
}

export function HeaderAction({ conversation }: SlotProps) {
  useEffect(() => {
    current.set(conversation);
    return () => {
      if (current.get() === conversation) current.set(undefined);
    };
  }, [conversation]);
  return null;
}

export function Overlay({ language }: SlotProps) {
  const [conversation, state] = [useStore(current), useStore(studio)];
  if (!conversation && !state) return null;
  return (
    <Root language={language} conversation={state?.conversation}>
      {conversation && <Launcher onClick={() => openStudio(conversation)} />}
      <Suspense>
        {state && (
          <FullScreen
            isOpen={state.isOpen}
            wanted={state.wanted}
            onClose={() => studio.set({ ...state, isOpen: false })}
          />
        )}
      </Suspense>
    </Root>
  );
}

function Launcher({ onClick }: { onClick: () => void }) {
  const t = useText();
  return (
    <IconButton
      className="fl-launcher"
      icon={Workflow}
      label={t("Workflow studio", "工作流工作室")}
      onClick={onClick}
    />
  );
}
