import * as react from "react";
import * as reactDom from "react-dom";
import { createRoot } from "react-dom/client";
import * as jsxRuntime from "react/jsx-runtime";
import { Shell } from "./Shell";

Object.assign(globalThis, {
  dshWasmShared: { react, "react-dom": reactDom, "react/jsx-runtime": jsxRuntime },
});

const root = document.getElementById("root");
if (root) createRoot(root).render(<Shell />);
