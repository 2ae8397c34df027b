import { useMutation } from "@tanstack/react-query";
import { ImagePlus, Plus, X } from "lucide-react";
import { useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { count } from "../../ui/format";
import { useText } from "../../ui/language";
import { Failure } from "../../ui/States";
import { api } from "../api/routes";
import { Preview } from "../media/Preview";
import { useLoadArea } from "./files";
import { Picker } from "./Picker";

export function LoadArea() {
  const [t, area] = [useText(), useLoadArea()];
  const [picking, setPicking] = useState<number>();
  const change = useMutation({ mutationFn: api.changeSlots });
  const slots = area.data?.slots ?? [];
  const loaded = slots.filter(Boolean).length;
  return (
    <section className="cf-load-area" aria-label={t("Load area", "加载区")}>
      <div className="dw-row">
        <h2 className="dw-heading">{t("Load area", "加载区")}</h2>
        <span className="dw-hint dw-grow dw-clip">
          {slots.length
            ? t(
                `${count(slots.length, "slot")}, ${loaded} loaded`,
                `${slots.length} 个槽位，已加载 ${loaded} 个`,
              )
            : t("Files for a run's loaders", "供加载节点使用的文件")}
        </span>
        <Button look="quiet" icon={Plus} onClick={() => change.mutate({ action: "addSlot" })}>
          {t("Add slot", "添加槽位")}
        </Button>
      </div>
      <Failure error={area.error ?? change.error} />
      <ul className="cf-slots" hidden={!slots.length}>
        {slots.map((slot, index) => (
          <li key={index} className="cf-tile">
            <button
              type="button"
              className="cf-slot"
              title={slot?.name}
              onClick={() => setPicking(index)}
            >
              {slot ? (
                <Preview file={slot} />
              ) : (
                <span className="cf-preview">
                  <ImagePlus />
                </span>
              )}
              <span className="dw-grow">
                <span className="dw-clip">{slot?.name ?? t("Choose a file", "选择文件")}</span>
                <span className="dw-clip dw-hint">
                  {slot?.width
                    ? `${slot.width} × ${slot.height ?? ""}`
                    : t(`Slot ${index + 1}`, `槽位 ${index + 1}`)}
                </span>
              </span>
            </button>
            <IconButton
              className="cf-corner"
              icon={X}
              label={t(`Remove slot ${index + 1}`, `移除槽位 ${index + 1}`)}
              onClick={() => change.mutate({ action: "removeSlot", index })}
            />
          </li>
        ))}
      </ul>
      {picking !== undefined && (
        <Picker
          current={slots[picking]?.name}
          onPick={(file) =>
            api.changeSlots({ action: file ? "pick" : "clear", index: picking, ...file })
          }
          onClose={() => setPicking(undefined)}
        />
      )}
    </section>
  );
}
