import { useSession, useView } from "../state/context";
import { CloseDialog, OverwriteDialog, SaveAsDialog } from "./files";
import { HistoryDialog } from "./HistoryDialog";
import { DiagnosticsDialog, DirectoryDialog, VariablesDialog } from "./kernel";
import { KeysDialog } from "./KeysDialog";
import { OpenDialog } from "./OpenDialog";

const PLAIN = {
  open: OpenDialog,
  saveAs: SaveAsDialog,
  overwrite: OverwriteDialog,
  directory: DirectoryDialog,
  variables: VariablesDialog,
  diagnostics: DiagnosticsDialog,
  keys: KeysDialog,
};

export function Dialogs() {
  const [session, question] = [useSession(), useView((view) => view.question)];
  const onClose = () => session.show({ question: undefined });
  if (!question) return null;
  if (question.kind === "close") return <CloseDialog tab={question.tab} onClose={onClose} />;
  if (question.kind === "history")
    return <HistoryDialog cellId={question.cellId} onClose={onClose} />;
  const Asked = PLAIN[question.kind];
  return <Asked onClose={onClose} />;
}
