"""Directed graphs as flat arrays, and breadth-first search over them."""

from typing import Any, NamedTuple, Self

import numpy as np

from automata.jit import kernel, kernel_with, prefetch, select, sized, unsigned
from automata.types import Array, IntArray


class Digraph(NamedTuple):
    """Edges numbered by source: ``degree`` from each node, or by ``offsets`` if that is 0."""

    targets: IntArray
    degree: int
    offsets: IntArray

    @classmethod
    def of_table(cls, table: IntArray) -> Self:
        """Return the graph whose node ``q`` leads to every entry of ``table[q]``."""
        return cls(_nodes(table), table[0].size, _nodes(np.zeros(0)))

    @classmethod
    def of_rows(cls, offsets: IntArray, targets: IntArray) -> Self:
        """Return the graph whose node ``q`` leads to ``targets[offsets[q]:offsets[q + 1]]``."""
        return cls(_nodes(targets), 0, _nodes(offsets))

    @property
    def n_nodes(self) -> int:
        """The number of nodes."""
        return len(self.targets) // self.degree if self.degree else len(self.offsets) - 1

    @property
    def layout(self) -> tuple[int | None, IntArray]:
        """``degree`` and ``offsets`` as kernels take them.

        Degree 2 is None: a type of its own, for which Numba compiles unrolled loops.
        """
        return None if self.degree == 2 else self.degree, self.offsets

    def first_edges(self, nodes: IntArray | None = None) -> IntArray:
        """Return the first edge of some nodes; or of all, and last the number of edges."""
        nodes = np.arange(self.n_nodes + 1) if nodes is None else nodes.astype(np.int64)
        return nodes * self.degree if self.degree else self.offsets[nodes].astype(np.int64)

    def sources_of(self, edges: IntArray) -> IntArray:
        """Return the node that each of ``edges`` leaves."""
        if self.degree:
            return edges // self.degree
        return np.searchsorted(self.offsets, edges, "right") - 1

    def sources(self) -> IntArray:
        """Return the node that every edge leaves."""
        return np.repeat(np.arange(self.n_nodes), np.diff(self.first_edges()))

    def reversed(self) -> tuple["Digraph", IntArray]:
        """Return the graph with its edges turned round, and the old number of each edge."""
        edges = np.argsort(self.targets, kind="stable")
        in_degrees = np.bincount(self.targets, minlength=self.n_nodes)
        offsets = np.concatenate([[0], np.cumsum(in_degrees)])
        return Digraph.of_rows(offsets, self.sources()[edges]), edges


def _nodes(numbers: Array) -> IntArray:
    """Unsigned and read-only: the one array type that the kernels are compiled for."""
    flat = np.ascontiguousarray(numbers).reshape(-1)
    nodes = (
        flat.view(np.uint32)
        if flat.dtype.kind in "iu" and flat.itemsize == 4
        else flat.astype(np.uint32)
    )
    nodes.flags.writeable = False
    return nodes


@kernel_with(forceinline=True)
def edges_from(node: int, degree: int | None, offsets: Array) -> tuple[int, int]:
    """Return a node's first edge and the one after its last."""
    if degree is None:
        return node * 2, node * 2 + 2
    if degree:
        return node * degree, node * degree + degree
    return offsets[node], offsets[node + 1]


class Search(NamedTuple):
    """The part of a graph that can be reached, renumbered in the order it was found."""

    graph: Digraph
    old_graph: Digraph
    nodes: IntArray
    """The old number of each node."""
    entries: IntArray
    """The old number of the edge by which each node was found."""
    places: IntArray
    """For each old node, its new number plus 1, or 0 if it was not reached."""

    def old_edges(self, edges: IntArray | None = None) -> IntArray:
        """Return the old numbers of some edges of `graph`, or of all."""
        if edges is None:
            edges = np.arange(len(self.graph.targets))
        sources = self.graph.sources_of(edges)
        ranks = edges - self.graph.first_edges(sources)
        return self.old_graph.first_edges(self.nodes[sources]) + ranks

    def edges_to(self, node: int) -> IntArray:
        """Return the old edges of a shortest path from the search's one root to a new node."""
        path = np.empty(node, np.uint32)
        trace = sized(_trace, 10 * node)
        return path[trace(*self.old_graph.layout, self.entries, self.places, node, path) :]


def breadth_first(graph: Digraph, roots: IntArray | int) -> Search:
    """Search from one root or from several distinct ones, in time linear in what is reached."""
    roots = np.atleast_1d(roots)
    nodes, entries, offsets = (np.empty(graph.n_nodes + 1, np.uint32) for _ in range(3))
    places = np.zeros(graph.n_nodes, np.uint32)
    targets = np.empty(len(graph.targets), np.uint32)
    nodes[: len(roots)] = roots
    places[roots] = np.arange(1, len(roots) + 1)
    search = sized(_search, 10 * len(targets))
    n_nodes, n_edges = search(
        graph.targets, *graph.layout, len(roots), nodes, entries, places, targets, offsets
    )
    offsets[n_nodes] = n_edges
    offsets = offsets[: 0 if graph.degree else n_nodes + 1]
    found = Digraph(_nodes(targets[:n_edges]), graph.degree, _nodes(offsets))
    return Search(found, graph, nodes[:n_nodes], entries, places)


@kernel
def _search(
    targets: Array,
    degree: int | None,
    offsets: Array,
    found: int,
    nodes: Array,
    entries: Array,
    places: Array,
    new_targets: Array,
    new_offsets: Array,
) -> tuple[int, int]:
    """``nodes[:found]`` is the queue. The slot after it is always written, and kept if fresh."""
    head = n_edges = 0
    while head < found:
        if head + 16 < found:
            prefetch(targets, edges_from(int(nodes[unsigned(head + 16)]), degree, offsets)[0])
            soon, stop = edges_from(int(nodes[unsigned(head + 8)]), degree, offsets)
            if soon < stop:
                prefetch(places, targets[unsigned(soon)])
                prefetch(places, targets[unsigned(stop - 1)])
        if len(offsets):
            new_offsets[head] = n_edges
        edge, stop = edges_from(int(nodes[unsigned(head)]), degree, offsets)
        while edge < stop:
            target = targets[unsigned(edge)]
            nodes[unsigned(found)] = target
            entries[unsigned(found)] = edge
            is_fresh = places[target] == 0
            found += is_fresh
            places[target] = place = select(is_fresh, found, places[target])
            new_targets[unsigned(n_edges)] = place - 1
            n_edges += 1
            edge += 1
        head += 1
    return found, n_edges


@kernel
def _trace(
    degree: int | None, offsets: Array, entries: Array, places: Array, node: int, path: Array
) -> int:
    """Write the path backwards from the end of ``path``, and return where it begins."""
    first = len(path)
    while node:
        first -= 1
        edge: Any = np.int64(entries[node])
        path[first] = edge
        node = places[source_of(edge, degree, offsets)] - 1
    return first


@kernel_with(forceinline=True)
def source_of(edge: int, degree: int | None, offsets: Array) -> int:
    """Return the node that an edge leaves."""
    if degree is None:
        return edge >> 1
    if degree:
        return edge // degree
    low, high = 0, len(offsets) - 1
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if offsets[middle] <= edge else (low, middle)
    return low
