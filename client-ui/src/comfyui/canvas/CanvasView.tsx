import { useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { Button } from "../../ui/Button";
import { toJson } from "../../ui/json";
import JsonEditor from "../../ui/JsonEditor";
import { useText } from "../../ui/language";
import { Loaded, Notice } from "../../ui/States";
import { api } from "../api/routes";
import { Detail } from "../library/Detail";
import Drawing from "./Drawing";
import { ExtractDialog, useAnalysis } from "./ExtractDialog";

export default function CanvasView({ file }: { file: string }) {
  const [t, analysed] = [useText(), useAnalysis(file)];
  const raw = useQuery({ queryKey: ["canvas", file], queryFn: () => api.canvas(file), gcTime: 0 });
  const [isExtracting, setExtracting] = useState(false);
  const extract = (
    <Button look="primary" onClick={() => setExtracting(true)}>
      {t("Extract", "提取")}
    </Button>
  );
  return (
    <Detail title={file} actions={extract}>
      <div className="dw-stack cf-sheet">
        <Loaded query={analysed}>
          {({ analysis, drawing }) => (
            <>
              {!analysis.ok && <Notice tone="danger">{analysis.error}</Notice>}
              {drawing && <Drawing drawing={drawing} />}
              <h3 className="dw-heading">{t("Active nodes", "启用的节点")}</h3>
              <ul className="cf-nodes">
                {drawing?.nodes.map(
                  ({ id, title, type, active }) =>
                    active && (
                      <li key={id} className="dw-clip" title={type}>
                        <span className="dw-hint dw-mono">#{id}</span>{" "}
                        {/^[\da-f-]{36}$/.test(type) ? title : type}
                      </li>
                    ),
                )}
              </ul>
            </>
          )}
        </Loaded>
        <h3 className="dw-heading">JSON</h3>
        <Loaded query={raw}>
          {({ workflow }) => (
            <JsonEditor
              label={t("The canvas as JSON", "画布 JSON")}
              initial={toJson(workflow, 2)}
            />
          )}
        </Loaded>
      </div>
      {isExtracting && <ExtractDialog file={file} onClose={() => setExtracting(false)} />}
    </Detail>
  );
}
