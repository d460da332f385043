"""The verifiers of a protocol: clauses, ordered decision diagrams and Boolean circuits."""

from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from automata.errors import ModelError
from automata.frozen import Frozen

Clause: TypeAlias = tuple[int, ...]
"""Passes if any literal holds: ``3`` says that variable 3 is 1, and ``-3`` that it is 0."""

Assignment: TypeAlias = Mapping[int, int]

MAX_VARIABLE = 2**31 - 1
GATES = ("and", "or", "xor", "nand", "nor", "xnor", "not")
_NEGATING_GATES = ("nand", "nor", "xnor", "not")


def read_literal(literal: object, place: str) -> int:
    """Return a variable or its negation as an int."""
    if isinstance(literal, int | np.integer) and not isinstance(literal, bool):
        number = int(literal)
        if 0 < abs(number) <= MAX_VARIABLE:
            return number
    raise ModelError(f"{place} has {literal!r:.40}, but variables are 1 to {MAX_VARIABLE:,}")


def read_variable(variable: object, place: str) -> int:
    """Return a variable as an int."""
    number = read_literal(variable, place)
    if number < 0:
        raise ModelError(f"{place} has {number}, but a variable has no sign")
    return number


def holds(literal: int, assignment: Assignment) -> bool:
    """Say whether a literal is true."""
    return assignment[abs(literal)] == (literal > 0)


class Diagram(Frozen):
    """A decision diagram, as ``{node: (variable, if_zero, if_one)}``.

    It starts at the first node. A branch is another node's name, or True to pass, or False to
    fail. Along each path, variables must come in the order in which the protocol sends them.

    >>> differ = Diagram({"x": (1, "y", "not y"), "y": (2, False, True), "not y": (2, True, False)})
    >>> differ.passes({1: 0, 2: 1})
    True
    """

    nodes: dict[Hashable, tuple[int, Hashable, Hashable]]

    def __init__(self, nodes: Mapping[Any, Sequence[Any]]) -> None:
        if not isinstance(nodes, Mapping) or not nodes:
            raise ModelError("a diagram must be {node: (variable, if_zero, if_one)}, and not empty")
        checked = {}
        for name, node in nodes.items():
            if isinstance(name, bool) or not isinstance(node, Sequence) or len(node) != 3:
                raise ModelError(f"node {name!r} must be a name for (variable, if_zero, if_one)")
            for branch in node[1:]:
                if not isinstance(branch, bool) and not _names_one_of(branch, nodes):
                    raise ModelError(f"node {name!r} leads to {branch!r:.40}, which is no node")
            checked[name] = (read_variable(node[0], f"node {name!r}"), node[1], node[2])
        self._set(nodes=checked)

    @property
    def root(self) -> Hashable:
        """The node at which the diagram starts."""
        return next(iter(self.nodes))

    def passes(self, assignment: Assignment) -> bool:
        """Follow the diagram to its verdict."""
        at = self.root
        while not isinstance(at, bool):
            variable, *branches = self.nodes[at]
            at = branches[assignment[variable]]
        return at

    def clauses(self, fresh: Iterator[int]) -> Iterator[Clause]:
        """Yield clauses that can be satisfied just when the diagram passes.

        Each node takes a variable from ``fresh``, which is forced to 1 if the path reaches it.
        """
        reached = dict(zip(self.nodes, fresh, strict=False))
        yield (reached[self.root],)
        for name, (variable, *branches) in self.nodes.items():
            for other_way, branch in zip((variable, -variable), branches, strict=True):
                if branch is not True:
                    onward = () if branch is False else (reached[branch],)
                    yield (-reached[name], other_way, *onward)

    def arguments(self) -> dict[str, Any]:
        return {"nodes": dict(self.nodes)}

    def __eq__(self, other: object) -> bool:
        # Plain comparison ignores which node is first, and takes the node 1 for True.
        return isinstance(other, Diagram) and repr(self.nodes) == repr(other.nodes)

    __hash__ = Frozen.__hash__

    def __repr__(self) -> str:
        return f"Diagram({len(self.nodes):,} nodes)"


class Circuit(Frozen):
    """A Boolean circuit, as ``{gate: (kind, input, ...)}``. It accepts if its last gate is true.

    The kinds are and, or, xor, nand, nor, xnor and not. An input is a literal, or the name of an
    earlier gate.

    >>> Circuit({"differ": ("xor", 1, 2), "out": ("and", "differ", -3)}).passes({1: 0, 2: 1, 3: 0})
    True
    """

    gates: tuple[tuple[str, str, tuple[int | str, ...]], ...]
    """The name, kind and inputs of each gate."""

    def __init__(self, gates: Mapping[str, Sequence[Any]]) -> None:
        if not isinstance(gates, Mapping) or not gates:
            raise ModelError("a circuit must be {gate: (kind, input, ...)}, and not empty")
        checked: dict[str, tuple[str, str, tuple[int | str, ...]]] = {}
        for name, gate in gates.items():
            place = f"gate {name!r}"
            if not isinstance(name, str):
                raise ModelError(f"{place} must be named by text, since numbers are variables")
            if not isinstance(gate, tuple | list) or len(gate) < 2 or gate[0] not in GATES:
                raise ModelError(f"{place} must be one of {', '.join(GATES)}, and then its inputs")
            kind, *wires = gate
            if kind == "not" and len(wires) > 1:
                raise ModelError(f"{place} is a not, which takes one input")
            for wire in wires:
                if isinstance(wire, str) and wire not in checked:
                    raise ModelError(f"{place} reads {wire!r:.40}, which is no earlier gate")
            inputs = (w if isinstance(w, str) else read_literal(w, place) for w in wires)
            checked[name] = (name, kind, tuple(inputs))
        self._set(gates=tuple(checked.values()))

    def passes(self, assignment: Assignment) -> bool:
        """Evaluate the circuit."""
        values: dict[str, bool] = {}
        for name, kind, wires in self.gates:
            inputs = [values[w] if isinstance(w, str) else holds(w, assignment) for w in wires]
            if kind in ("xor", "xnor"):
                plain = sum(inputs) % 2 == 1
            else:
                plain = any(inputs) if kind in ("or", "nor") else all(inputs)
            values[name] = plain != (kind in _NEGATING_GATES)
        return values[self.gates[-1][0]]

    def clauses(self, fresh: Iterator[int]) -> Iterator[Clause]:
        """Yield clauses that can be satisfied just when the circuit accepts (Tseitin's encoding).

        Gates take variables from ``fresh``, which are forced to the gates' values.
        """
        literals: dict[str, int] = {}
        for name, kind, wires in self.gates:
            inputs = [literals[wire] if isinstance(wire, str) else wire for wire in wires]
            output = inputs[0]
            if kind in ("xor", "xnor"):
                for right in inputs[1:]:
                    left, output = output, next(fresh)
                    yield from ((-left, -right, -output), (left, right, -output))
                    yield from ((-left, right, output), (left, -right, output))
            elif len(inputs) > 1:
                output = next(fresh)
                sign = -1 if kind in ("or", "nor") else 1  # an or is an and of the negations
                yield from ((-sign * output, sign * literal) for literal in inputs)
                yield (sign * output, *(-sign * literal for literal in inputs))
            literals[name] = -output if kind in _NEGATING_GATES else output
        yield (literals[self.gates[-1][0]],)

    def arguments(self) -> dict[str, Any]:
        return {"gates": {name: (kind, *wires) for name, kind, wires in self.gates}}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Circuit) and self.gates == other.gates

    __hash__ = Frozen.__hash__

    def __repr__(self) -> str:
        return f"Circuit({len(self.gates):,} gates)"


Check: TypeAlias = Clause | Diagram | Circuit


def read_checks(verifier: Any) -> tuple[Check, ...]:
    """Return a verifier as the checks that must all pass."""
    if isinstance(verifier, Diagram | Circuit):
        return (verifier,)
    if not _is_list(verifier):
        raise ModelError("the verifier must be a list of clauses or Diagrams, or a Circuit")
    return tuple(_read_check(check, number) for number, check in enumerate(verifier, 1))


def _read_check(check: Any, number: int) -> Check:
    if isinstance(check, Diagram | Circuit):
        return check
    place = f"clause {number}"
    if not _is_list(check):
        raise ModelError(f"{place} is {check!r:.40}, not a list of literals")
    return tuple([read_literal(literal, place) for literal in check])


def variables_of(check: Check) -> Iterable[int]:
    """Return the variables that a check reads, perhaps with repeats."""
    if isinstance(check, tuple):
        return map(abs, check)
    if isinstance(check, Diagram):
        return (variable for variable, _, _ in check.nodes.values())
    return (abs(wire) for _, _, wires in check.gates for wire in wires if isinstance(wire, int))


def passes(check: Check, assignment: Assignment) -> bool:
    """Say whether a check of any kind passes."""
    if isinstance(check, tuple):
        return any(holds(literal, assignment) for literal in check)
    return check.passes(assignment)


def _is_list(thing: object) -> bool:
    return isinstance(thing, Iterable) and not isinstance(thing, str | bytes | Mapping)


def _names_one_of(name: object, nodes: Mapping[Any, Any]) -> bool:
    # NumPy's booleans are equal to 0 and 1, and would be taken for nodes of those names.
    return isinstance(name, Hashable) and not isinstance(name, np.bool_) and name in nodes
