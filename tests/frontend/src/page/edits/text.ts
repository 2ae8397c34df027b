import { type Edit, workingNodes } from "../edit.ts";
import { app } from "../frontend.ts";
import { controlsOf, isText, setValue } from "../widgets.ts";

const FRAGMENTS = [
  "a red fox",
  " // to the end of the line\n",
  "// to the end\r\n",
  "/* a block */",
  "/* over\ntwo lines */",
  "/* never closed ",
  "/* {a|b} */",
  "scheme://host/path\n",
  "\\{kept\\}",
  "\\{a\\|b\\}",
  "\\(round\\)",
  "back\\\\slash\\n",
  "{only}",
  "{same|same}",
  "{{nested}}",
  "{}",
  "} | ",
  "猫 🦊",
];

export const text: Edit = ({ graph, random }) => {
  const controls = controlsOf(workingNodes(graph)).filter(({ widget }) => isText(widget));
  const long = controls.filter(({ widget }) => widget.type === "customtext");
  const control = random.pick(random.chance(0.8) ? long : controls);
  if (!control) return false;
  const parts = Array.from({ length: random.integer(1, 5) }, () => random.pick(FRAGMENTS));
  const ending = random.chance(0.15) ? random.pick(["\\", "{never closed"]) : "";
  setValue(control, [...parts, ending].join(""));
  return true;
};

export const prefix: Edit = ({ graph, random }) => {
  const control = random.pick(
    controlsOf(graph.nodes).filter(({ widget }) => widget.name === "filename_prefix"),
  );
  if (!control) return false;
  const inner = graph.nodes.flatMap(({ subgraph }) => subgraph?.nodes ?? []);
  const controls = controlsOf([...app.rootGraph.nodes, ...graph.nodes, ...inner]);
  const reference = () => {
    const chosen = random.pick(controls);
    if (!chosen || random.chance(0.15)) return random.pick(["%Absent.seed%", "%width%", "100%"]);
    const { node, widget } = chosen;
    return `%${random.chance(0.5) ? node.title : node.type}.${widget.name}%`;
  };
  setValue(control, `out/${Array.from({ length: random.integer(1, 3) }, reference).join("_")}`);
  return true;
};
