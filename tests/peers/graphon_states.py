"""Reads one graph a line, and prints the states that Graphon's scheduler gives its nodes and edges."""

import json
import sys
from collections import defaultdict
from types import SimpleNamespace

from graphon.enums import NodeExecutionType, NodeState
from graphon.graph.edge import Edge
from graphon.graph.graph import Graph
from graphon.graph_engine.graph_state_manager import GraphStateManager
from graphon.graph_engine.graph_traversal.edge_processor import EdgeProcessor
from graphon.graph_engine.graph_traversal.skip_propagator import SkipPropagator


def states(choices, wires):
    """`choices` has the port that each node takes, or None for a node without branches."""
    kind = {True: NodeExecutionType.BRANCH, False: NodeExecutionType.EXECUTABLE}
    nodes = {
        str(at): SimpleNamespace(state=NodeState.UNKNOWN, execution_type=kind[bool(port)])
        for at, port in enumerate(choices)
    }
    edges, incoming, outgoing = {}, defaultdict(list), defaultdict(list)
    for at, (source, target, port) in enumerate(wires):
        edges[str(at)] = Edge(id=str(at), tail=str(source), head=str(target), source_handle=port)
        outgoing[str(source)].append(str(at))
        incoming[str(target)].append(str(at))
    graph = Graph(nodes=nodes, edges=edges, in_edges=incoming, out_edges=outgoing, root_node=nodes["0"])

    queue, finished = [], set()
    manager = GraphStateManager(graph, SimpleNamespace(put=queue.append))
    no_streaming = SimpleNamespace(on_edge_taken=lambda _: [])
    processor = EdgeProcessor(graph, manager, no_streaming, SkipPropagator(graph, manager))
    manager.enqueue_node("0")
    while queue:
        node = queue.pop(0)
        if node in finished:
            continue
        finished.add(node)
        port = choices[int(node)]
        ready, _ = processor.handle_branch_completion(node, port) if port else processor.process_node_success(node)
        for following in ready:
            manager.enqueue_node(following)
    return [[part.state.value for part in parts.values()] for parts in (nodes, edges)]


for line in sys.stdin:
    print(json.dumps(states(*json.loads(line))))
