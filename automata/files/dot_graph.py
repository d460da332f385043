"""The syntax of DOT: a graph's nodes and edges, with the attributes that matter to an automaton."""

import contextlib
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from itertools import chain, compress, count, filterfalse
from typing import Any, NamedTuple

import numpy as np

from automata.errors import FileError, LimitError
from automata.files.dot_text import escape, normalised
from automata.types import IntArray

MAX_CHARACTERS = 2 * 10**8

_NAME = r"(?:[A-Za-z_][A-Za-z0-9_]*+|[0-9]++)"
_TEXT = r'[^"\\\n\0]*+'
_QUOTED = f'"{_TEXT}"'
_HEADER = re.compile(rf"\s*digraph(?: +{_NAME}| +{_QUOTED})? *\{{", re.ASCII)
# A leading label is taken apart from the other attributes, which then have few distinct forms.
_LIST = rf'\[(?:label="({_TEXT})"(?:[, ] *+|(?=\])))?([^\]\n]*+)\]'
_STATEMENT = re.compile(
    rf"(?m)^[ \t]*+({_NAME}) *+(?:=({_QUOTED})|(?:-> *+({_NAME}) *+)?(?:{_LIST})?);? *+\n"
)
_ATTRIBUTE = re.compile(rf"\b([a-z]++)=({_QUOTED}|{_NAME})(?:[, ] *+|$)")
_KEYWORDS = {"digraph", "edge", "graph", "node", "strict", "subgraph"}
_graphviz_in_use = threading.Lock()


class Node(NamedTuple):
    name: str
    label: str
    shape: str
    style: str
    peripheries: str
    tooltip: str


class Edges(NamedTuple):
    """Each edge's ends, and the place of its label in some list of distinct labels."""

    sources: IntArray
    targets: IntArray
    kinds: IntArray

    def chosen(self, which: Any) -> "Edges":
        """Return the edges at some indices, or where a mask is true."""
        return Edges(*(column[which] for column in self))


class Graph(NamedTuple):
    """Its labels are normalised."""

    nodes: list[Node]
    edges: Edges
    edge_labels: list[str]
    attributes: dict[str, str]


def parse(text: str) -> Graph:
    """Return the directed graph that a DOT text describes."""
    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"a DOT file may have at most {MAX_CHARACTERS:,} characters; use .npz")
    return parse_plain_lines(text) or parse_with_graphviz(text)


def parse_plain_lines(text: str) -> Graph | None:
    """Read DOT as programs write it, one plain statement a line; return None for anything else.

    Large files are all of this kind, and Graphviz takes several times as long over them.
    """
    header, text = _HEADER.match(text), text.rstrip(" \n")
    if not header or not text.endswith("}"):
        return None
    parts = _STATEMENT.split(text[header.end() : -1])
    unmatched, heads, values, tails, labels, lists = (parts[first::6] for first in range(6))
    settings = {each: _settings(each) for each in {None, *lists}}
    if "".join(unmatched).strip(" \t\n") or None in settings.values():
        return None
    if any("label" in each for each in settings.values()):
        labels = [settings[rest].get("label", x) for x, rest in zip(labels, lists, strict=True)]
    attributes = {heads[line]: values[line][1:-1] for line in compress(count(), values)}
    node_lines = [line for line, tail in enumerate(tails) if not (tail or values[line])]
    sources, targets = list(compress(heads, tails)), list(filter(None, tails))
    places = {heads[line]: place for place, line in enumerate(node_lines)}
    if len(places) < len(node_lines):
        return None
    ends = chain.from_iterable(zip(sources, targets, strict=True))
    undeclared = dict.fromkeys(filterfalse(places.__contains__, ends))
    places.update(zip(undeclared, count(len(places))))
    if not _KEYWORDS.isdisjoint(map(str.lower, chain(places, attributes))):
        return None

    blanks, of_nodes = [""] * len(undeclared), [settings[lists[line]] for line in node_lines]
    columns = [list(places), [labels[line] or "" for line in node_lines] + blanks]
    columns += [[node.get(field, "") for node in of_nodes] + blanks for field in Node._fields[2:]]
    starts, stops = (list(map(places.__getitem__, end)) for end in (sources, targets))
    edge_labels = [label or "" for label in compress(labels, tails)]
    return _graph(columns, starts, stops, edge_labels, attributes, has_html=False)


def _settings(attribute_list: str | None) -> Any:
    parts = _ATTRIBUTE.split(attribute_list or "")
    if any(parts[::3]):
        return None
    return {parts[first]: parts[first + 1].strip('"') for first in range(1, len(parts), 3)}


def parse_with_graphviz(text: str) -> Graph:
    """Read any DOT."""
    import pygraphviz

    if re.search(r"(?i)\}\s*->\s*(\{|subgraph)", text):  # would be expanded to every pair
        raise FileError("an edge from one group of nodes to another is not supported")
    # A strict graph would silently keep only one of the edges between two states.
    text = re.sub(r"(?i)\bstrict\s+(?=digraph)", "", text, count=1)
    with graphviz_messages() as messages:
        graph = pygraphviz.AGraph()
        with contextlib.suppress(pygraphviz.DotError):
            graph.from_string(text)
    if messages:
        if "memory exhausted" in messages[0]:
            raise LimitError("the braces are nested more deeply than Graphviz allows")
        raise FileError(messages[0].removeprefix("Error: ").removeprefix("Warning: "))
    if not graph.handle or not graph.is_directed():
        raise FileError("expected a directed graph: digraph { ... }")
    return _contents(graph, has_html=re.search(r"=\s*<", text) is not None)


@contextlib.contextmanager
def graphviz_messages() -> Iterator[list[str]]:
    """Use Graphviz, which is not thread-safe and reports by printing, and collect its lines."""
    messages: list[str] = []
    with _graphviz_in_use, tempfile.TemporaryFile() as log:
        standard_error = os.dup(2)
        os.dup2(log.fileno(), 2)
        try:
            yield messages
        finally:
            os.dup2(standard_error, 2)
            os.close(standard_error)
        log.seek(0)
        messages += log.read(1000).decode(errors="replace").splitlines()


def _contents(graph: Any, has_html: bool) -> Graph:
    """Walk the graph by its C functions, at a fifth of the cost of the Python wrappers."""
    from pygraphviz import graphviz as c

    def column(objects: list[Any], attribute: str) -> list[str]:
        symbol = c.agattrsym(objects[0], attribute.encode()) if objects else None
        return (
            [_text(c.agxget(each, symbol)) for each in objects] if symbol else [""] * len(objects)
        )

    root = graph.handle
    nodes = list(_chain(root, c.agfstnode(root), c.agnxtnode))
    places = {int(node): place for place, node in enumerate(nodes)}
    edges: list[Any] = []
    sources: list[int] = []
    for place, node in enumerate(nodes):
        edges += _chain(root, c.agfstout(root, node), c.agnxtout)
        sources += [place] * (len(edges) - len(sources))

    columns = [[_text(c.agnameof(node)) for node in nodes]]
    columns += [column(nodes, attribute) for attribute in Node._fields[1:]]
    targets = [places[int(c.aghead(edge))] for edge in edges]
    labels = column(edges, "label")
    return _graph(columns, sources, targets, labels, dict(graph.graph_attr), has_html)


def _chain(root: Any, item: Any, following: Any) -> Iterator[Any]:
    with contextlib.suppress(StopIteration):  # how pygraphviz may report the end
        while item is not None:
            yield item
            item = following(root, item)


def _text(value: bytes | str | None) -> str:
    return value.decode() if isinstance(value, bytes) else value or ""


def _graph(
    node_columns: list[list[str]],
    sources: list[int],
    targets: list[int],
    edge_labels: list[str],
    attributes: dict[str, str],
    has_html: bool,
) -> Graph:
    names, labels, *others = node_columns
    labels = [
        escape(name) if label in ("", "\\N") else normalised(label, has_html, "|")
        for name, label in zip(names, labels, strict=True)
    ]
    distinct, kinds = numbered(edge_labels)
    return Graph(
        list(map(Node, names, labels, *others)),
        Edges(np.array(sources, np.int64), np.array(targets, np.int64), kinds),
        [normalised(label, has_html, " ") for label in distinct],
        attributes,
    )


def numbered(texts: list[str]) -> tuple[list[str], IntArray]:
    """Return the distinct texts in order of appearance, and the place of each text among them."""
    places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
    return list(places), np.fromiter(map(places.__getitem__, texts), np.int64, len(texts))
