import { keepPreviousData, useMutation } from "@tanstack/react-query";
import { BookOpen, Image, Pencil, Play, RotateCcw } from "lucide-react";
import { useEffect, useState } from "react";
import { Button, IconButton } from "../../ui/Button";
import { Check, Field } from "../../ui/Field";
import { useSettled } from "../../ui/hooks";
import { toJson, toText } from "../../ui/json";
import { useText } from "../../ui/language";
import { Empty, Failure, Notes } from "../../ui/States";
import { useLiveQuery } from "../api/live";
import { type Values, api } from "../api/routes";
import type { Item, Parameter } from "../api/types";
import { isChild, withChildOf } from "../inputs/children";
import { ValueInput, isWide } from "../inputs/ValueInput";
import { Detail } from "../library/Detail";
import { useNavigation } from "../navigation";
import { JobView } from "./JobView";
import { RecentRuns } from "./RecentRuns";

/** An empty number means that none is given. */
function passed(values: Values, parameters: Parameter[]): Values {
  const isBlank = (name: string) =>
    values[name] === "" && parameters.some((it) => it.name === name && it.type === "number");
  return Object.fromEntries(Object.entries(values).filter(([name]) => !isBlank(name)));
}

export function RunView({ item, starts }: { item: Item; starts?: boolean }) {
  const [t, { open }, { id }] = [useText(), useNavigation(), item];
  const [typed, setTyped] = useState<Values>({});
  const [allowPaid, setAllowPaid] = useState(false);
  const [job, setJob] = useState<string>();
  const children = useMutation({
    mutationFn: ([parent, key]: [Parameter, unknown]) =>
      withChildOf(item.parameters, parent, key, item.workflow),
  });
  const parameters = children.data ?? item.parameters;

  const settled = passed(useSettled(typed), parameters);
  const { data: checked } = useLiveQuery({
    queryKey: ["check", id, toJson(settled), allowPaid],
    queryFn: () => api.check(id, settled, allowPaid),
    placeholderData: keepPreviousData,
  });
  const run = useMutation({
    mutationFn: () => api.run(id, passed(typed, parameters), allowPaid),
    onSuccess: ({ promptId }) => setJob(promptId),
  });
  const { mutate: start } = run;
  useEffect(() => (starts ? start() : undefined), [starts, start]);

  const change = (parameter: Parameter, value: unknown) => {
    const dependent = parameters
      .filter((other) => isChild(other, parameter))
      .map(({ name }) => name);
    setTyped({
      ...Object.fromEntries(Object.entries(typed).filter(([name]) => !dependent.includes(name))),
      [parameter.name]: value,
    });
    if (dependent.length) children.mutate([parameter, value]);
  };
  const field = (parameter: Parameter) => {
    const { name, label, random, upload, type } = parameter;
    // The load area may decide a file and the size.
    const decided =
      (upload && upload !== "media") || type === "number" ? checked?.values[name] : undefined;
    const usual = random ? "" : (decided ?? parameter.default);
    return (
      <Field
        key={name}
        label={label || name}
        hint={toText(parameter.description)}
        problems={checked?.problems[name]}
        wide={isWide(parameter) || name.startsWith("seed")}
      >
        {(control) => (
          <ValueInput
            control={control}
            parameter={parameter}
            value={typed[name] ?? usual}
            placeholder={random ? t("Random", "随机") : toText(usual)}
            onChange={(value) => change(parameter, value)}
          />
        )}
      </Field>
    );
  };

  const actions = (
    <>
      <IconButton
        icon={Pencil}
        label={t("Edit", "编辑")}
        onClick={() => open({ kind: "edit", id })}
      />
      <IconButton
        icon={BookOpen}
        label={t("Skill pack", "技能包")}
        onClick={() => open({ kind: "pack", id })}
      />
    </>
  );
  return (
    <Detail title={item.name} actions={actions}>
      <div className="cf-run">
        <form
          className="dw-stack cf-run-form"
          onSubmit={(event) => {
            event.preventDefault();
            start();
          }}
          onKeyDown={({ key, ctrlKey, metaKey }) =>
            key === "Enter" && (ctrlKey || metaKey) && start()
          }
        >
          {item.description && <p className="dw-hint cf-lines">{item.description}</p>}
          <div className="dw-fields">{parameters.map(field)}</div>
          {checked?.paid && (
            <Check checked={allowPaid} onChange={setAllowPaid}>
              {t("Let its paid nodes spend money", "允许付费节点产生费用")}
            </Check>
          )}
          <Notes lines={checked?.problems[""]} />
          <div className="dw-row cf-run-actions">
            <Button
              type="submit"
              look="primary"
              className="dw-grow"
              icon={Play}
              busy={run.isPending}
              title="Ctrl+Enter"
            >
              {t("Run", "运行")}
            </Button>
            <IconButton
              icon={RotateCcw}
              label={t("Back to the defaults", "恢复默认值")}
              onClick={() => {
                setTyped({});
                children.reset();
              }}
            />
          </div>
          <Failure error={run.error ?? children.error} />
        </form>
        <section className="dw-stack cf-run-result" aria-label={t("Result", "结果")}>
          <div className="dw-stack cf-run-job">
            {job ? (
              <JobView key={job} promptId={job} canCancel />
            ) : (
              <Empty icon={Image} title={t("The result appears here", "结果会显示在这里")} />
            )}
          </div>
          <Notes tone="info" lines={run.data?.promptId === job ? run.data?.notes : []} />
          <RecentRuns workflow={id} current={job} onChoose={setJob} />
        </section>
      </div>
    </Detail>
  );
}
