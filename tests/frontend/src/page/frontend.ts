// The part of the frontend's interface that is used here.

export type SlotType = string | number;
export type Point = [number, number];

export interface Widget {
  name: string;
  type: string;
  value: unknown;
  options: { values?: unknown; min?: number; max?: number };
  callback?: (value: unknown, canvas: Canvas, node: GraphNode) => void;
}

export interface Input {
  name: string;
  type: SlotType;
  link: number | null;
  widget?: { name: string };
}

export interface Output {
  type: SlotType;
}

export interface Link {
  origin_id: string | number;
  origin_slot: number;
  type: SlotType;
}

export interface GraphNode {
  type: string;
  title: string;
  mode: number;
  pos: Point;
  inputs: Input[];
  outputs: Output[];
  widgets?: Widget[];
  subgraph?: Subgraph;
  comfyDynamic?: { autogrow?: Record<string, unknown> };
  connect(output: number, target: GraphNode, input: number): Link | null;
  disconnectInput(input: number, keepReroutes?: boolean): boolean;
  updateArea(): void;
}

export interface Graph {
  nodes: GraphNode[];
  links: Map<number, Link>;
  add(node: GraphNode): void;
  remove(node: GraphNode): void;
  getNodeById(id: string | number): GraphNode | null | undefined;
  createReroute(position: Point, before: object): object | undefined;
  convertToSubgraph(nodes: Set<GraphNode>): unknown;
  unpackSubgraph(instance: GraphNode): void;
  serialize(): unknown;
}

/** A subgraph's input or output, seen from inside. */
export interface Port<Slot> {
  name: string;
  type: SlotType;
  linkIds: number[];
  connect(slot: Slot, node: GraphNode): Link | undefined;
  disconnect(): void;
}

export interface Subgraph extends Graph {
  inputs: Port<Input>[];
  outputs: Port<Output>[];
  addInput(name: string, type: string): Port<Input>;
  removeInput(port: Port<Input>): void;
}

export interface Canvas {
  pause_rendering: boolean;
  setGraph(graph: Graph): void;
  _serializeItems(nodes: GraphNode[]): object;
  _deserializeItems(
    items: object,
    options: { position: Point },
  ): { nodes: Map<unknown, GraphNode> } | undefined;
}

interface NodeData {
  input?: Partial<Record<"required" | "optional", Record<string, unknown[]>>>;
}

interface App {
  canvas: Canvas;
  rootGraph: Graph;
  extensionManager: {
    spinner: boolean;
    workflow: {
      activeWorkflow: object | null;
      openWorkflows: object[];
      closeWorkflow(workflow: object): Promise<void>;
    };
  };
  loadGraphData(
    graph: unknown,
    clean: boolean,
    restoreView: boolean,
    workflow: null,
    options: object,
  ): Promise<void>;
  graphToPrompt(): Promise<{ output: unknown }>;
}

export const { app, LiteGraph } = window as unknown as {
  app: App;
  LiteGraph: {
    registered_node_types: Record<string, { nodeData?: NodeData }>;
    createNode(type: string): GraphNode | null;
    isValidConnection(from: SlotType, to: SlotType): boolean;
  };
};

export function isSubgraph(graph: Graph): graph is Subgraph {
  return graph !== app.rootGraph;
}
