import type { ReactNode } from "react";
import { Loaded } from "../../ui/States";
import type { Unsaved } from "../../ui/Unsaved";
import { useCatalog, useLiveQuery } from "../api/live";
import { useApi } from "../api/routes";
import { Bar } from "../Bar";
import { useOpen } from "../navigation";
import { Editor } from "./Editor";

export interface OpenedProps {
  nodeId?: string;
  unsaved: Unsaved;
  exit?: ReactNode;
  /** The work has been saved under this id. */
  onRenamed: (id: string) => void;
}

export function OpenedEditor({ id, ...props }: OpenedProps & { id: string }) {
  const [api, open, catalog] = [useApi(), useOpen(), useCatalog()];
  const draft = useLiveQuery({ queryKey: ["draft", id], queryFn: () => api.draft(id), gcTime: 0 });
  return (
    <>
      {!(draft.data && catalog.data) && (
        <Bar title={id} exit={props.exit} onBack={() => open({})} />
      )}
      <Loaded query={draft}>
        {(stored) => (
          <Loaded query={catalog}>
            {(listing) => <Editor stored={stored} catalog={listing} {...props} />}
          </Loaded>
        )}
      </Loaded>
    </>
  );
}
