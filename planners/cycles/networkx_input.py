"""Turn a weighted networkx graph into the arrays that the cycle solvers take."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from automata.digraph import Digraph
from automata.errors import ModelError
from automata.tables import Numbers, read_numbers


class LabelledGraph(NamedTuple):
    """A graph in which every node has an edge, with the user's own nodes and edges beside it."""

    graph: Digraph
    rewards: Numbers
    start: int
    nodes: list[Hashable]
    edges: list[Hashable]


def read_graph(graph: Any, weight: str, start: Hashable) -> LabelledGraph:
    """Keep the nodes from which a walk can go on for ever."""
    if not graph.is_directed():
        raise ModelError("the graph must be directed")
    if start not in graph:
        raise ModelError(f"the start {start!r} is not a node of the graph")
    ways_out = dict(graph.out_degree)
    dead_ends = [node for node, count in ways_out.items() if not count]
    for dead_end in dead_ends:
        for source, _ in graph.in_edges(dead_end):
            ways_out[source] -= 1
            if not ways_out[source]:
                dead_ends.append(source)
    if not ways_out[start]:
        raise ModelError(f"no cycle can be reached from {start!r}")

    nodes = [node for node, count in ways_out.items() if count]
    number_of = {node: number for number, node in enumerate(nodes)}
    keys = {"keys": True} if graph.is_multigraph() else {}
    edges = [edge for edge in graph.edges(nodes, data=weight, **keys) if edge[1] in number_of]
    rewards = read_numbers(
        [edge[-1] for edge in edges],
        lambda index: f"the {weight!r} of edge {edges[index[0] if index else 0][:-1]!r}",
    )
    if rewards.floats.ndim != 1:
        raise ModelError(f"the {weight!r} of each edge must be one number")
    offsets = np.cumsum([0, *(ways_out[node] for node in nodes)])
    arrays = Digraph.of_rows(offsets, np.array([number_of[edge[1]] for edge in edges]))
    return LabelledGraph(arrays, rewards, number_of[start], nodes, [edge[:-1] for edge in edges])
