"""The syntax of DOT: nodes and edges through Graphviz's parser, and the text in their labels.

In a label as this module gives it, punctuation that is part of a name is a character reference
such as ``&#58;``. The bare marks that remain are structure.
"""

import contextlib
import html
import os
import re
import tempfile
import threading
from collections.abc import Iterator
from typing import Any, NamedTuple

from automata.errors import FileError, LimitError

MAX_CHARACTERS = 2 * 10**8

_SPECIAL = re.compile(
    r'[\x00-\x1f\x7f"&(+,/:<>\\{|}]|^\s|\s$|\.(?=\d+$)'
    r"|l(?=abel)|d(?=oublecircle)|_(?=_start)"  # words that AALpy looks for, even inside quotes
)
_REFERENCE = re.compile(r"&(?:#(\d{1,3})|#?\w{1,8});")
_TAG = re.compile(r"(?i)</?(table|tr|td|font|br|sub|sup|[biuos])(\s[^<>]*)?/?>")
_graphviz_in_use = threading.Lock()


class Node(NamedTuple):
    name: str
    label: str
    shape: str
    style: str
    peripheries: str
    tooltip: str


class Graph(NamedTuple):
    """``edges`` are (source, target, label), with the ends as positions in ``nodes``."""

    nodes: list[Node]
    edges: list[tuple[int, int, str]]
    attributes: dict[str, str]


def escape(text: str) -> str:
    """Return text in a form that means nothing more to Graphviz, AALpy or our reader.

    >>> escape('a:"b')
    'a&#58;&#34;b'
    """
    return _SPECIAL.sub(lambda mark: f"&#{ord(mark[0])};", text)


def unescape(text: str) -> str:
    """Undo `escape`, and drop the spaces round the text."""
    return _REFERENCE.sub(
        lambda reference: chr(int(reference[1])) if reference[1] else html.unescape(reference[0]),
        text.strip(),
    )


def parse(text: str) -> Graph:
    """Return the directed graph that a DOT text describes."""
    import pygraphviz

    if len(text) > MAX_CHARACTERS:
        raise LimitError(f"a DOT file may have at most {MAX_CHARACTERS:,} characters; use .npz")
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

    names = [_text(c.agnameof(node)) for node in nodes]
    labels = [
        escape(name) if label in ("", "\\N") else _normalised(label, has_html, "|")
        for name, label in zip(names, column(nodes, "label"), strict=True)
    ]
    others = (column(nodes, attribute) for attribute in Node._fields[2:])
    edge_labels = column(edges, "label")
    normalised = {label: _normalised(label, has_html, " ") for label in set(edge_labels)}
    targets = (places[int(c.aghead(edge))] for edge in edges)
    return Graph(
        list(map(Node, names, labels, *others)),
        list(zip(sources, targets, map(normalised.__getitem__, edge_labels), strict=True)),
        dict(graph.graph_attr),
    )


def _chain(root: Any, item: Any, following: Any) -> Iterator[Any]:
    with contextlib.suppress(StopIteration):  # how pygraphviz may report the end
        while item is not None:
            yield item
            item = following(root, item)


def _text(value: bytes | str | None) -> str:
    return value.decode() if isinstance(value, bytes) else value or ""


def _normalised(label: str, may_be_html: bool, between_cells: str) -> str:
    """Turn HTML and backslashes into plain lines, and remove a record's outer braces."""
    if may_be_html and _TAG.search(label):
        label = re.sub(r"(?i)</td>\s*(?=<td)", between_cells, " ".join(label.split()))
        label = _TAG.sub("", re.sub(r"(?i)<br\b[^<>]*>|</tr>", "\n", label))
    elif "\\" in label:
        label = re.sub(r"\\(.)", lambda pair: "\n" if pair[1] in "nlr" else escape(pair[1]), label)
    label = label.strip()
    return label[1:-1].strip() if label[:1] + label[-1:] == "{}" else label
