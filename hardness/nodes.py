"""All the checks of a verifier as one shared, reduced decision diagram."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from fractions import Fraction
from typing import TypeAlias

from hardness.verifiers import Clause, Diagram

Chances: TypeAlias = Sequence[Fraction | None]
"""For each bit in the order of sending: a coin's chance of 1, or None if it is Merlin's."""

FAIL, PASS = 0, 1
_NAMED_LITERALS = 4


class NodeTable:
    """Node ``u`` reads the bit at ``levels[u]`` and goes on to ``branches[u][bit]``.

    A node comes after its branches. FAIL and PASS stand at the level past the last bit.
    ``roots`` has the first node of each check; with no check, it has PASS alone.
    """

    def __init__(
        self, positions: Mapping[int, int], chances: Chances, checks: Iterable[Clause | Diagram]
    ) -> None:
        self._positions = positions
        self._certain = {
            at: int(p) for at, p in enumerate(chances) if p is not None and p in (0, 1)
        }
        self._known: dict[tuple[int, int, int], int] = {}
        self.levels = [len(chances)] * 2
        self.branches = [(FAIL, FAIL), (PASS, PASS)]
        self.names = ["fail", "pass"]
        self.roots = [
            self._add_clause(check)
            if isinstance(check, tuple)
            else self._add_diagram(check, number)
            for number, check in enumerate(checks, 1)
        ] or [PASS]

    def follow(self, node: int, sent: Sequence[int]) -> int:
        """Return the node that is reached from ``node`` once the bits ``sent`` are read."""
        while self.levels[node] < len(sent):
            node = self.branches[node][sent[self.levels[node]]]
        return node

    def _add_clause(self, clause: Clause) -> int:
        literals = set(clause)
        if any(-literal in literals for literal in literals):
            return PASS
        node = FAIL
        words: list[str] = []
        for literal in sorted(literals, key=lambda x: self._positions[abs(x)], reverse=True):
            level = self._positions[abs(literal)]
            if level not in self._certain:
                words.append(f"{'~' * (literal < 0)}x{abs(literal)}")
            name = "|".join(words[: -_NAMED_LITERALS - 1 : -1])
            if len(words) > _NAMED_LITERALS:
                name += f"|...{len(self.levels)}"
            node = self._add(level, *((node, PASS) if literal > 0 else (PASS, node)), name)
            if node == PASS:
                break
        return node

    def _add_diagram(self, diagram: Diagram, number: int) -> int:
        numbers: dict[Hashable, int] = {}
        by_level = sorted(diagram.nodes.items(), key=lambda item: self._positions[item[1][0]])
        for name, (variable, *branches) in reversed(by_level):
            low, high = (int(to) if isinstance(to, bool) else numbers[to] for to in branches)
            level = self._positions[variable]
            numbers[name] = self._add(level, low, high, f"check {number} at {name!r}")
        return numbers[diagram.root]

    def _add(self, level: int, low: int, high: int, name: str) -> int:
        if low == high or level in self._certain:
            return high if self._certain.get(level) else low
        node = self._known.setdefault((level, low, high), len(self.levels))
        if node == len(self.levels):
            self.levels.append(level)
            self.branches.append((low, high))
            self.names.append(name)
        return node
