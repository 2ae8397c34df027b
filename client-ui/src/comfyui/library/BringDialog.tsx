import { useMutation } from "@tanstack/react-query";
import { useEffect } from "react";
import { Dialog } from "../../ui/Dialog";
import { useLanguage, useText } from "../../ui/language";
import { Failure, Loading } from "../../ui/States";
import { api } from "../api/routes";
import { ChooseFlows, SavedDialog } from "../canvas/ExtractDialog";
import { useNavigation } from "../navigation";
import { ImportDialog } from "../presets/ImportDialog";

interface BringProps {
  file: File;
  onClose: () => void;
}

/** Leads a dropped, pasted or chosen file to where it belongs. */
export function BringDialog({ file, onClose }: BringProps) {
  return /\.zip$/i.test(file.name) ? (
    <ImportDialog zip={file} onClose={onClose} />
  ) : (
    <BringWorkflow file={file} onClose={onClose} />
  );
}

function BringWorkflow({ file, onClose }: BringProps) {
  const [t, language, { open }] = [useText(), useLanguage(), useNavigation()];
  const { mutate, data, error } = useMutation({
    mutationFn: () => api.bring(language, file),
    onSuccess: (brought) => {
      if (brought.kind !== "prompt") return;
      onClose();
      open({ ...brought, kind: "new" });
    },
  });
  useEffect(() => mutate(), [mutate]);
  if (data?.kind === "saved") return <SavedDialog {...data} onClose={onClose} />;
  if (data?.kind === "canvas") {
    const extract = async (mode: Parameters<typeof api.bring>[2]) => ({
      saved: [],
      warnings: [],
      ...(await api.bring(language, file, mode)),
    });
    return <ChooseFlows analysed={data} extract={extract} onClose={onClose} />;
  }
  return (
    <Dialog title={t(`Import ${file.name}`, `导入 ${file.name}`)} onClose={onClose}>
      {error ? <Failure error={error} /> : <Loading />}
    </Dialog>
  );
}
