// A dynamic combo's dropdown has other options under each of its keys.

import { fieldsOf } from "../../ui/json";
import { api } from "../api/routes";
import type { Parameter } from "../api/types";

export function isChild(child: Parameter, parent: Parameter): boolean {
  return child.nodeId === parent.nodeId && child.inputKey.startsWith(`${parent.inputKey}.`);
}

/** The parameters, with the options and the default that the child of `parent` has under `key`. */
export async function withChildOf(
  parameters: Parameter[],
  parent: Parameter,
  key: unknown,
  workflow: unknown,
): Promise<Parameter[]> {
  const classType = fieldsOf(fieldsOf(workflow)[parent.nodeId]).class_type;
  const { child } = await api.inputOptions({
    classType,
    inputKey: parent.inputKey,
    parentValue: key,
  });
  return parameters.map((parameter) =>
    isChild(parameter, parent) && parameter.inputKey === child?.childInputKey
      ? { ...parameter, options: child.options, default: child.default as Parameter["default"] }
      : parameter,
  );
}
