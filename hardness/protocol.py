"""Arthur-Merlin games: public coins, Merlin's answers, and a verifier that reads them all."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from fractions import Fraction
from functools import cached_property
from typing import Any, TypeAlias

from automata.arguments import one_of
from automata.errors import ArgumentError, LimitError, ModelError
from automata.exact import as_fraction
from automata.frozen import Frozen
from automata.types import Number, Progress
from hardness.clause_search import ClauseSearch
from hardness.nodes import NodeTable
from hardness.search import NodeSearch, Search
from hardness.verifiers import (
    Check,
    Circuit,
    Diagram,
    passes,
    read_checks,
    read_variable,
    variables_of,
)

MERLIN = "merlin"
MODES = ("acceptance", "fraction")
MAX_ENUMERATED_COINS = 24

Strategy: TypeAlias = Callable[[tuple[int, ...]], int]
"""Merlin's next bit, given all the bits sent so far, Arthur's and his own."""


class ArthurMerlinGame(Frozen):
    """A protocol in which bits are sent in order, and a verifier then accepts or rejects.

    ``bits`` maps each variable, in the order of sending, to ``"merlin"`` or to the chance that
    Arthur's public coin is 1. The ``verifier`` is a list of clauses or of `Diagram`s, which must
    all pass, or a `Circuit`.

    >>> guess_the_coin = ArthurMerlinGame({1: "merlin", 2: "1/3"}, [[1, -2], [-1, 2]])
    >>> guess_the_coin.value(), guess_the_coin.best_strategy()(())
    (Fraction(2, 3), 0)
    """

    variables: tuple[int, ...]
    """The variables, in the order of sending."""
    chances: tuple[Fraction | None, ...]
    """For each of them, the coin's chance of 1, or None if the bit is Merlin's."""
    checks: tuple[Check, ...]
    _positions: dict[int, int]
    _searches: dict[str, Search]

    def __init__(
        self, bits: Mapping[int, Number | str], verifier: Iterable[Any] | Diagram | Circuit
    ) -> None:
        if not isinstance(bits, Mapping):
            raise ModelError(f"bits must map each variable to {MERLIN!r} or to a coin's chance")
        variables = tuple(read_variable(variable, "bits") for variable in bits)
        self._set(
            variables=variables,
            chances=tuple(itertools.starmap(_read_sender, bits.items())),
            checks=read_checks(verifier),
            _positions={variable: at for at, variable in enumerate(variables)},
            _searches={},
        )
        for number, check in enumerate(self.checks, 1):
            self._check_reads(check, f"check {number}")

    @property
    def bits(self) -> dict[int, Fraction | str]:
        """Who sends each variable, as the constructor takes it."""
        senders = (MERLIN if chance is None else chance for chance in self.chances)
        return dict(zip(self.variables, senders, strict=True))

    @property
    def n_coins(self) -> int:
        """The number of Arthur's bits."""
        return sum(chance is not None for chance in self.chances)

    def value(self, mode: str = "acceptance", *, progress: Progress | None = None) -> Fraction:
        """Return the exact chance that the verifier accepts when Merlin plays his best.

        In ``"fraction"`` mode, return instead the largest expected share of checks that pass.
        The problem is PSPACE-complete, so the time may be exponential in the number of bits.
        """
        value = Fraction(self._search(mode).solve(progress=progress).value)
        return value if mode == "acceptance" else value / len(self.nodes.roots)

    def best_strategy(self, mode: str = "acceptance") -> Strategy:
        """Return a strategy that attains `value`, and is best after any bits that were sent."""
        return _BestStrategy(self._search(mode))

    def accepts(self, sent: Sequence[int]) -> bool:
        """Say whether the verifier accepts these bits, given in the order of sending."""
        if len(sent) != len(self.variables):
            raise ArgumentError(f"the protocol sends {len(self.variables)} bits, not {len(sent)}")
        assignment = dict(zip(self.variables, map(read_bit, sent), strict=True))
        return all(passes(check, assignment) for check in self.checks)

    def acceptance(self, strategy: Strategy) -> Fraction:
        """Return the exact chance that a strategy is accepted, by trying every toss."""
        if self.n_coins > MAX_ENUMERATED_COINS:
            raise LimitError(f"{self.n_coins} coins are above the limit of {MAX_ENUMERATED_COINS}")
        total = Fraction(0)
        unfinished: list[tuple[tuple[int, ...], Fraction]] = [((), Fraction(1))]
        while unfinished:
            sent, weight = unfinished.pop()
            if len(sent) == len(self.chances):
                total += weight * self.accepts(sent)
            elif (chance := self.chances[len(sent)]) is None:
                unfinished.append(((*sent, read_bit(strategy(sent))), weight))
            else:
                falls = enumerate((1 - chance, chance))
                unfinished += [((*sent, bit), weight * share) for bit, share in falls if share]
        return total

    @property
    def least_loss(self) -> Fraction:
        """The chance of the rarest toss of all the coins. A value below 1 is this far below."""
        rarer = (min(chance, 1 - chance) for chance in self.chances if chance and chance < 1)
        return math.prod(rarer, start=Fraction(1))

    def as_cnf(self) -> "ArthurMerlinGame":
        """Return a protocol of the same value whose checks are clauses.

        At the end, Merlin also sends the values of the gates and the paths through the diagrams.
        """
        return self._encoding(Diagram, Circuit)

    @cached_property
    def local(self) -> "ArthurMerlinGame":
        """This protocol with any circuit as clauses, so that each check reads bits in order."""
        return self._encoding(Circuit)

    @cached_property
    def nodes(self) -> NodeTable:
        """The checks of `local`, as one decision diagram."""
        checks = [check for check in self.local.checks if not isinstance(check, Circuit)]
        return NodeTable(self.local._positions, self.local.chances, checks)

    def arguments(self) -> dict[str, Any]:
        return {"bits": self.bits, "verifier": self.checks}

    def __eq__(self, other: object) -> bool:
        # The order of the bits matters, which a comparison of dicts would ignore.
        return isinstance(other, ArthurMerlinGame) and all(
            getattr(self, field) == getattr(other, field)
            for field in ("variables", "chances", "checks")
        )

    __hash__ = Frozen.__hash__

    def __repr__(self) -> str:
        counts = {
            "coin": self.n_coins,
            "Merlin bit": len(self.chances) - self.n_coins,
            "check": len(self.checks),
        }
        words = (f"{count:,} {noun}{'s' * (count != 1)}" for noun, count in counts.items())
        return f"ArthurMerlinGame({', '.join(words)})"

    def _check_reads(self, check: Check, place: str) -> None:
        for variable in variables_of(check):
            if variable not in self._positions:
                raise ModelError(f"{place} reads variable {variable}, which nobody sends")
        if isinstance(check, Diagram):
            for name, (variable, *branches) in check.nodes.items():
                for later in (check.nodes[to][0] for to in branches if not isinstance(to, bool)):
                    if self._positions[later] <= self._positions[variable]:
                        raise ModelError(
                            f"{place}: node {name!r} reads variable {variable} and then {later}, "
                            "which is not the order of sending"
                        )

    def _encoding(self, *kinds: type[Diagram | Circuit]) -> "ArthurMerlinGame":
        if not any(isinstance(check, kinds) for check in self.checks):
            return self
        first = max(self.variables) + 1
        fresh = itertools.count(first)
        checks: list[Check] = []
        for check in self.checks:
            checks += check.clauses(fresh) if isinstance(check, kinds) else [check]
        return ArthurMerlinGame(
            self.bits | dict.fromkeys(range(first, next(fresh)), MERLIN), checks
        )

    def _search(self, mode: str) -> Search:
        if one_of(mode, "mode", MODES) not in self._searches:
            local = self.local
            clauses = [check for check in local.checks if isinstance(check, tuple)]
            if mode == "acceptance" and len(clauses) == len(local.checks):
                self._searches[mode] = ClauseSearch(local._positions, local.chances, clauses)
            else:
                self._searches[mode] = NodeSearch(local.chances, self.nodes, mode == "fraction")
        return self._searches[mode]


class _BestStrategy:
    """Searches once for each run of Merlin's bits, and again only if he strays from it."""

    def __init__(self, search: Search) -> None:
        self._search = search
        self._asked_at = 0
        self._planned: tuple[int, ...] = ()

    def __call__(self, sent: Sequence[int]) -> int:
        sent, chances = tuple(sent), self._search.chances
        at = len(sent)
        if not (self._asked_at <= at < len(self._planned) and sent == self._planned[:at]):
            sent = tuple(map(read_bit, sent))
            if at >= len(chances) or chances[at] is not None:
                raise ArgumentError(f"it is not Merlin's turn after {at} bits")
            opening = self._search.solve(sent).opening
            run = itertools.takewhile(lambda later: chances[later] is None, range(at, len(chances)))
            self._asked_at = at
            self._planned = (*sent, *(opening >> 2 * later + 1 & 1 for later in run))
        return self._planned[at]


def read_bit(bit: Any) -> int:
    """Return 0 or 1."""
    if bit not in (0, 1):
        raise ArgumentError(f"a bit must be 0 or 1, not {bit!r:.40}")
    return int(bit)


def read_share(share: Any, name: str) -> Fraction:
    """Return a number from 0 to 1 exactly. It may be text such as ``"1/3"``."""
    try:
        if 0 <= (fraction := as_fraction(share)) <= 1:
            return fraction
    except (TypeError, ValueError):
        pass
    raise ArgumentError(f"{name} must be a number from 0 to 1, not {share!r:.40}")


def _read_sender(variable: int, sender: Any) -> Fraction | None:
    if isinstance(sender, str) and sender.lower() == MERLIN:
        return None
    try:
        return read_share(sender, "a chance")
    except ArgumentError:
        raise ModelError(
            f"variable {variable} must be {MERLIN!r} or a chance from 0 to 1, not {sender!r:.40}"
        ) from None
