import flowCss from "@xyflow/react/dist/base.css?inline";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { useLatest } from "../ui/hooks";
import { useText } from "../ui/language";
import { Boundary } from "../ui/States";
import { AskToSave, type Unsaved } from "../ui/Unsaved";
import { OpenedEditor } from "./editor/OpenedEditor";
import { Library } from "./library/Library";
import { OpenContext, type Place } from "./navigation";
import "./nodes/builtIn";
import { RunView } from "./run/RunView";
import css from "./studio.css?inline";

interface StudioProps {
  /** It goes there whenever this is another object. */
  wanted?: Place;
  /** Stands at the end of each view's bar. */
  exit?: ReactNode;
}

/** The library, an editor above it, and a run above both. The editor stays while a run is shown. */
export default function Studio({ wanted, exit }: StudioProps) {
  const t = useText();
  const [edited, setEdited] = useState<Place>({});
  const [watched, setWatched] = useState<Place>({});
  const [leaving, setLeaving] = useState<Place>();
  const unsaved: Unsaved = useRef();

  const show = (place: Place) => {
    setWatched({});
    setEdited(place);
  };
  const open = (place: Place) => {
    if (place.runId) setWatched(place);
    else if (unsaved.current && place.templateId !== edited.templateId) setLeaving(place);
    else show(place);
  };
  const latest = useLatest(open);
  useEffect(() => wanted && latest.current(wanted), [wanted, latest]);

  return (
    <OpenContext.Provider value={open}>
      <style>{flowCss + css}</style>
      <div className="dw-column fl-studio">
        {edited.templateId && (
          <div className="dw-column" hidden={!!watched.runId}>
            <OpenedEditor
              key={edited.templateId}
              id={edited.templateId}
              nodeId={edited.nodeId}
              unsaved={unsaved}
              exit={exit}
              onRenamed={(templateId) => show({ templateId })}
            />
          </div>
        )}
        {watched.runId && (
          <Boundary key={`${watched.runId} ${watched.nodeId ?? ""}`}>
            <RunView
              runId={watched.runId}
              nodeId={watched.nodeId}
              exit={exit}
              onBack={() => setWatched({})}
            />
          </Boundary>
        )}
        {!edited.templateId && !watched.runId && <Library exit={exit} />}
      </div>
      {leaving && (
        <AskToSave
          unsaved={unsaved}
          onLeave={() => show(leaving)}
          onClose={() => setLeaving(undefined)}
        >
          {t("The workflow has changes that are not saved yet.", "工作流有尚未保存的修改。")}
        </AskToSave>
      )}
    </OpenContext.Provider>
  );
}
