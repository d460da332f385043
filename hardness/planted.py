"""Seeded pairs of protocols that look alike, and whose values are known without solving them.

In both families variable 1 is a coin, the guard. Merlin can always win the yes protocol, and can
win the no protocol just when the guard falls 0.
"""

import functools
from fractions import Fraction
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from automata.arguments import one_of, random_generator, whole_number
from automata.errors import ArgumentError
from automata.types import Number, Seed
from hardness.protocol import MERLIN, ArthurMerlinGame, Strategy, read_share
from hardness.verifiers import Diagram

MIN_BITS = 7
MAX_BITS = 10**5
_GUARD = 1
_FAIR = Fraction(1, 2)
_CLAUSES_PER_BIT = 4

_Secret: TypeAlias = dict[int, tuple[int, list[int]]]
"""For each of Merlin's variables: a bit, and the earlier variables that he adds to it modulo 2."""

_Twins: TypeAlias = tuple[_Secret, list[Any], list[Any]]
"""The secret strategy, and the checks of the yes and of the no protocol."""


class Planted(NamedTuple):
    """A protocol, its exact value, and a strategy of Merlin's that attains it."""

    protocol: ArthurMerlinGame
    value: Fraction
    strategy: Strategy

    def __repr__(self) -> str:
        return f"Planted({self.protocol!r}, value={self.value})"


def planted_pair(
    family: str, bits: int, no_value: Number | str = "1/2", seed: Seed = None
) -> tuple[Planted, Planted]:
    """Return a protocol of value 1, and one of value ``no_value`` that differs in one check.

    ``"clauses"`` has random clauses of three literals that a secret strategy satisfies.
    ``"parity"`` has a bit on each edge of a random graph, and checks the parity at each vertex.
    The time is close to linear in ``bits``.

    >>> yes, no = planted_pair("parity", 10, no_value="1/3", seed=1)
    >>> yes.protocol.value(), no.protocol.value()
    (Fraction(1, 1), Fraction(1, 3))
    """
    plant = FAMILIES[one_of(family, "family", FAMILIES)]
    bits = whole_number(bits, "bits", MIN_BITS, MAX_BITS)
    value = read_share(no_value, "the no value")
    if value == 1:
        raise ArgumentError("the no value must be below 1")
    variables = list(range(2, bits + 1))
    secret, yes_checks, no_checks = plant(variables, random_generator(seed))
    senders: dict[int, Fraction | str] = {_GUARD: 1 - value}
    senders |= {variable: MERLIN if variable in secret else _FAIR for variable in variables}
    strategy = functools.partial(_secret_bit, secret)
    return (
        Planted(ArthurMerlinGame(senders, yes_checks), Fraction(1), strategy),
        Planted(ArthurMerlinGame(senders, no_checks), value, strategy),
    )


def _secret_bit(secret: _Secret, sent: tuple[int, ...]) -> int:
    if len(sent) + 1 not in secret:
        raise ArgumentError(f"it is not Merlin's turn after {len(sent)} bits")
    bit, addends = secret[len(sent) + 1]
    return (bit + sum(sent[variable - 1] for variable in addends)) % 2


def _plant_clauses(variables: list[int], rng: "np.random.Generator") -> _Twins:
    """In the secret strategy, each bit copies or negates an earlier coin, or is a constant."""
    shuffled = rng.permutation(variables).tolist()
    coins, constants = set(shuffled[: len(variables) // 3]), shuffled[-2:]
    groups: list[list[int]] = [[]]  # literals that the secret keeps equal; the first are true
    tied: list[tuple[int, list[int]]] = []
    secret: _Secret = {}
    for variable in variables:
        literal = _signed(variable, rng)
        if variable in coins:
            groups.append([literal])
        else:
            group = groups[0 if variable in constants else rng.integers(len(groups))]
            group.append(literal)
            tied.append((literal, group))
            is_constant = group is groups[0]
            secret[variable] = (
                (literal > 0, []) if is_constant else (literal * group[0] < 0, [abs(group[0])])
            )

    def satisfied_clause() -> list[int]:
        while True:
            literal, group = tied[rng.integers(len(tied))]
            sign, other = _signed(1, rng), _signed(int(rng.integers(1, variables[-1] + 1)), rng)
            clause = [sign * literal, -sign * group[rng.integers(len(group))], other]
            if len(set(map(abs, clause))) == 3:
                return clause

    # If the guard is 1, these force two true literals, and the no protocol then forbids that.
    left, right = groups[0][:2]
    trap = [[-_GUARD, left, right], [-_GUARD, -left, right], [-_GUARD, left, -right]]
    shared = trap + [satisfied_clause() for _ in range(_CLAUSES_PER_BIT * len(variables))]
    order = rng.permutation(len(shared) + 1)
    yes, no = (
        [sorted(clauses[at], key=abs) for at in order]
        for clauses in ([*shared, satisfied_clause()], [*shared, [-_GUARD, -left, -right]])
    )
    return secret, yes, no


def _plant_parity(variables: list[int], rng: "np.random.Generator") -> _Twins:
    """Tseitin's formulas: the checks can all pass just when their parities add up to 0."""
    n_vertices = 2 * (len(variables) // 3)
    ring = [(vertex, (vertex + 1) % n_vertices) for vertex in range(n_vertices)]
    chords = np.concatenate([rng.permutation(n_vertices) for _ in range(2)]).reshape(-1, 2)
    shuffled = rng.permutation([*ring, *chords][: len(variables)]).tolist()
    edges = {_GUARD: rng.choice(n_vertices, 2, replace=False).tolist()}
    edges |= zip(variables, shuffled, strict=True)
    incident: list[list[int]] = [[] for _ in range(n_vertices)]
    for variable, edge in edges.items():
        for vertex in edge:
            incident[vertex].append(variable)
    parities = rng.integers(2, size=n_vertices).tolist()
    parities[0] ^= sum(parities) % 2

    yes = list(map(_parity_diagram, incident, parities))
    # With only one of its ends checked, a guard of 1 upsets the sum.
    no, loose_end = yes.copy(), edges[_GUARD][0]
    no[loose_end] = _parity_diagram(incident[loose_end][1:], parities[loose_end])
    return _parity_secret(edges, incident, parities), yes, no


def _parity_secret(
    edges: dict[int, list[int]], incident: list[list[int]], parities: list[int]
) -> _Secret:
    """Give Merlin each edge that is the last across some cut. He must even out its side."""
    sides = [[vertex] for vertex in range(len(incident))]  # what the later edges join
    secret: _Secret = {}
    for variable, ends in reversed(edges.items()):
        small, large = sorted((sides[vertex] for vertex in ends), key=len)
        if small is not large:
            earlier = [edge for vertex in small for edge in incident[vertex] if edge < variable]
            secret[variable] = (sum(parities[vertex] for vertex in small) % 2, earlier)
            large += small
            for vertex in small:
                sides[vertex] = large
    return secret


def _parity_diagram(variables: list[int], parity: int) -> Diagram:
    def node(read: int, owed: int) -> str | bool:
        if read == len(variables):
            return owed == 0
        return f"x{variables[read]} {'odd' if owed else 'even'}"

    return Diagram(
        {
            node(read, owed): (variable, node(read + 1, owed), node(read + 1, 1 - owed))
            for read, variable in enumerate(variables)
            for owed in ((0, 1) if read else (parity,))
        }
    )


def _signed(variable: int, rng: "np.random.Generator") -> int:
    return variable if rng.random() < 0.5 else -variable


FAMILIES = {"clauses": _plant_clauses, "parity": _plant_parity}
