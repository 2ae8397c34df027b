import { Network, Plus, Redo2, Undo2 } from "lucide-react";
import { useState } from "react";
import { IconButton } from "../../ui/Button";
import { Dialog } from "../../ui/Dialog";
import { useText } from "../../ui/language";
import { Badge } from "../../ui/States";
import { Canvas } from "../canvas/Canvas";
import type { Mark } from "../canvas/StepNode";
import { kindOf, portsOf } from "../nodes/shapes";
import { addNode, connect, disconnect, freeNodeId } from "../template/edit";
import { type Point, arrange, move } from "../template/layout";
import { type Step, type Template, wiresOf } from "../template/read";
import { toneOf, useEditing, within } from "./context";
import { type Offer, Palette, useOffers } from "./Palette";
import type { Draft } from "./useDraft";

/** The palette, and the canvas that it adds to. */
export function Workbench({ draft: { undo, redo }, step }: { draft: Draft; step?: Step }) {
  const [t, offers] = [useText(), useOffers()];
  const { template, catalog, diagnostics, edit, select } = useEditing();
  const [isAdding, setAdding] = useState(false);
  const wires = wiresOf(template);
  const unwired = (step: Step) =>
    portsOf(catalog, step, wires).filter(
      (port) => !wires.some((it) => it.source === step.id && it.port === port),
    );

  /** After the selected node: at a port that is free, or else into its only edge. */
  const wiredIn = (added: Template, id: string, uses: string) => {
    const kind = kindOf(catalog, uses);
    if (!step || kind?.role === "start") return added;
    const [[free], [port], [only, second]] = [
      unwired(step),
      kind?.ports ?? [],
      wires.filter(({ source }) => source === step.id),
    ];
    if (free) return connect(added, step.id, free, id);
    if (!only || second || !port) return added;
    return connect(
      connect(disconnect(added, only.index), step.id, only.port, id),
      id,
      port,
      only.target,
    );
  };
  const add = ({ name, uses, config }: Offer, at?: Point) => {
    const id = freeNodeId(template, name);
    const node = { id, uses, with: config, inputs: {} };
    edit((it) => (at ? addNode(move(it, id, at), node) : wiredIn(addNode(it, node), id, uses)));
    select(id);
    setAdding(false);
  };
  const markOf = (step: Step): Mark => {
    const own = within(diagnostics, ["spec", "nodes", step.index]);
    const tone = toneOf(own);
    const faultyPorts = own.some(({ code }) => code === "REQUIRED_OUTPUT_PORT_MISSING")
      ? unwired(step)
      : [];
    return { tone, faultyPorts, badge: tone && <Badge tone={tone}>{own.length}</Badge> };
  };
  const adding = t("Add a node", "添加节点");

  return (
    <>
      <aside className="fl-palette" aria-label={t("Palette", "节点面板")}>
        <Palette offers={offers} onAdd={add} />
      </aside>
      <Canvas
        template={template}
        catalog={catalog}
        selected={step?.key}
        edit={edit}
        markOf={markOf}
        classOf={({ index }) =>
          within(diagnostics, ["spec", "edges", index]).length ? "fl-wire-faulty" : undefined
        }
        onSelect={select}
        onDrop={(key, at) =>
          offers.filter((it) => it.key === key).forEach((offer) => add(offer, at))
        }
        tools={
          <>
            <IconButton
              className="fl-narrow"
              icon={Plus}
              label={adding}
              onClick={() => setAdding(true)}
            />
            <IconButton icon={Undo2} label={t("Undo", "撤销")} disabled={!undo} onClick={undo} />
            <IconButton icon={Redo2} label={t("Redo", "重做")} disabled={!redo} onClick={redo} />
            <IconButton
              icon={Network}
              label={t("Arrange automatically", "自动排列")}
              onClick={() => edit(arrange)}
            />
          </>
        }
      />
      {isAdding && (
        <Dialog title={adding} onClose={() => setAdding(false)}>
          <Palette offers={offers} onAdd={add} />
        </Dialog>
      )}
    </>
  );
}
