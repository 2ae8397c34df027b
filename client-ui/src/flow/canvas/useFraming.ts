import { useReactFlow, useStore, useStoreApi } from "@xyflow/react";
import { useEffect } from "react";
import { NODE } from "../template/layout";

export const FIT = { maxZoom: 1, padding: 0.14 };

/** Keeps the selected node in sight, and all of a graph that arranges itself whenever its `shape` changes. */
export function useFraming(shape: string | undefined, selected: string | undefined) {
  const [flow, store, width] = [useReactFlow(), useStoreApi(), useStore((state) => state.width)];
  useEffect(() => void flow.fitView(FIT), [flow, width]);
  useEffect(() => {
    if (shape) void flow.fitView(FIT);
  }, [flow, shape]);
  useEffect(() => {
    const { width, height, fitViewQueued } = store.getState();
    const [corner, { x, y, zoom }] = [flow.getNode(selected ?? "")?.position, flow.getViewport()];
    if (!corner || fitViewQueued) return;
    const middle = { x: corner.x + NODE.width / 2, y: corner.y + NODE.height / 2 };
    const [left, top] = [middle.x * zoom + x, middle.y * zoom + y];
    if (left < 0 || top < 0 || left > width || top > height)
      void flow.setCenter(middle.x, middle.y, { zoom });
  }, [flow, store, selected]);
}
