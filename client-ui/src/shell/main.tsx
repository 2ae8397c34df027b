import { createRoot } from "react-dom/client";
import "./share";
import { Shell } from "./Shell";

const root = document.getElementById("root");
if (root) createRoot(root).render(<Shell />);
