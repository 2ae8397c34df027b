import { Box } from "lucide-react";
import { useState } from "react";
import { Search } from "../../ui/Field";
import { useText } from "../../ui/language";
import { DRAGGED } from "../canvas/Canvas";
import { useExtensions } from "../nodes/registry";
import { TOOL } from "../nodes/shapes";
import { type Fields, at, listAt, objectAt } from "../template/read";
import { useEditing } from "./context";

export interface Offer {
  key: string;
  label: string;
  about: string;
  /** What a new node's id is made from. */
  name: string;
  uses: string;
  config: Fields;
}

export function useOffers(): Offer[] {
  const [t, extensionOf, { catalog }] = [useText(), useExtensions(), useEditing()];
  const kinds = catalog.nodes
    .filter(({ uses }) => uses !== TOOL)
    .map(({ uses, description, configSchema }) => {
      const [label, about] = extensionOf(uses).texts?.(t) ?? [uses, description];
      const defaults = Object.entries(objectAt(configSchema, "properties")).map(
        ([name, it]) => [name, at(it, "default")] as const,
      );
      const config = Object.fromEntries(
        defaults.filter(
          ([name, value]) => value != null && listAt(configSchema, "required").includes(name),
        ),
      );
      return { key: uses, label, about, name: uses.replace(/^.*[.-]|@.*$/g, ""), uses, config };
    });
  const tools = catalog.tools.map(({ name, description }) => ({
    key: name,
    label: name,
    about: description,
    name,
    uses: TOOL,
    config: { name },
  }));
  return [...kinds, ...tools];
}

export function Palette({ offers, onAdd }: { offers: Offer[]; onAdd: (offer: Offer) => void }) {
  const [t, extensionOf] = [useText(), useExtensions()];
  const [search, setSearch] = useState("");
  const found = offers.filter(({ key, label, about }) =>
    `${key} ${label} ${about}`.toLowerCase().includes(search.trim().toLowerCase()),
  );
  const group = (title: string, members: Offer[]) =>
    members.length > 0 && (
      <>
        <h3 className="fl-caption">{title}</h3>
        {members.map((offer) => {
          const { icon: Icon = Box } = extensionOf(offer.uses);
          return (
            <button
              key={offer.key}
              type="button"
              className="fl-offer"
              aria-label={offer.label}
              title={offer.about}
              draggable
              onDragStart={({ dataTransfer }) => dataTransfer.setData(DRAGGED, offer.key)}
              onClick={() => onAdd(offer)}
            >
              <span className="fl-icon">
                <Icon />
              </span>
              <span className="dw-column">
                <span className="dw-clip">{offer.label}</span>
                <span className="dw-hint dw-clip">{offer.about}</span>
              </span>
            </button>
          );
        })}
      </>
    );
  return (
    <>
      <div className="dw-row">
        <Search
          label={t("Search nodes and tools", "搜索节点和工具")}
          value={search}
          onChange={setSearch}
        />
      </div>
      <div className="dw-scroll fl-offers">
        {group(
          t("Nodes", "节点"),
          found.filter(({ uses }) => uses !== TOOL),
        )}
        {group(
          t("Tools", "工具"),
          found.filter(({ uses }) => uses === TOOL),
        )}
        {!found.length && <p className="dw-empty">{t("Nothing matches.", "没有匹配项。")}</p>}
      </div>
    </>
  );
}
