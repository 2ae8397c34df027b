import { useMutation } from "@tanstack/react-query";
import { lazy, Suspense, useState } from "react";
import { Button } from "../../ui/Button";
import { Ask, Dialog } from "../../ui/Dialog";
import { toJson } from "../../ui/json";
import { useText } from "../../ui/language";
import { Failure, Loading } from "../../ui/States";
import { useApi } from "../api/routes";
import { type Fields, isObject } from "../template/read";

const JsonEditor = lazy(() => import("../../ui/JsonEditor"));

interface JsonDialogProps {
  title: string;
  value: Fields;
  onApply: (value: Fields) => void;
  onClose: () => void;
}

/** The server reads the text, since it refuses what would be lost, such as a duplicate key. */
export function JsonDialog({ title, value, onApply, onClose }: JsonDialogProps) {
  const [t, api] = [useText(), useApi()];
  const [initial] = useState(() => toJson(value, 2));
  const [text, setText] = useState(initial);
  const [isLeaving, setLeaving] = useState(false);
  const apply = useMutation({
    async mutationFn() {
      const read: unknown = await api.read(text);
      if (!isObject(read)) throw new Error(t("This must be an object.", "必须是一个对象。"));
      onApply(read);
    },
    onSuccess: onClose,
  });
  const leave = () => (text === initial ? onClose() : setLeaving(true));
  const footer = (
    <>
      <Button onClick={leave}>{t("Cancel", "取消")}</Button>
      <Button look="primary" busy={apply.isPending} onClick={() => apply.mutate()}>
        {t("Apply", "应用")}
      </Button>
    </>
  );
  return (
    <Dialog title={title} size="large" footer={footer} onClose={leave}>
      <Suspense fallback={<Loading />}>
        <JsonEditor label={title} initial={initial} onChange={setText} />
      </Suspense>
      <Failure error={apply.error} />
      {isLeaving && (
        <Ask
          title={t("Discard what you typed?", "放弃输入的内容？")}
          choices={[{ label: t("Discard", "放弃"), look: "danger", run: onClose }]}
          onClose={() => setLeaving(false)}
        >
          <p>{t("It has not been applied.", "这些内容尚未应用。")}</p>
        </Ask>
      )}
    </Dialog>
  );
}
