import { createRoots } from "../ui/roots";
import css from "./comfyui.css?inline";

export const { Root, SettingsRoot } = createRoots("dsh-comfyui.lang", css);
