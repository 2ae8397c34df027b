// Lends this page's React to the plugins' clients.
import * as react from "react";
import * as reactDom from "react-dom";
import * as jsxRuntime from "react/jsx-runtime";

Object.assign(globalThis, {
  dshWasmShared: { react, "react-dom": reactDom, "react/jsx-runtime": jsxRuntime },
});
