"""Classic strategies for the prisoner's dilemma, where action 0 cooperates and 1 defects."""

from collections.abc import Callable
from fractions import Fraction
from typing import Any

from automata.arguments import one_of
from automata.automaton import Automaton, Names
from automata.exact import as_fraction
from automata.psa import DFA, PSA, JointPSA
from automata.types import Number

_ACTIONS = ("cooperate", "defect")


def _names(*states: str) -> Names:
    return Names(state_names=states, our_actions=_ACTIONS, their_actions=_ACTIONS)


def _dfa(**states: tuple[str, str, str]) -> DFA:
    """Each state is (C or D, next state if we cooperate, next state if we defect)."""
    order = list(states)
    transitions = [[order.index(after) for after in row[1:]] for row in states.values()]
    return DFA(transitions, [row[0] == "D" for row in states.values()], **_names(*order))


def _reactive(after_cooperation: Number, after_defection: Number) -> PSA:
    """Cooperates with a chance that depends on our last move, and in the first round."""
    defects = [0, 1 - after_cooperation, 1 - after_defection]
    if after_cooperation == 1:
        return PSA([[0, 1]] * 2, defects[1:], **_names("calm", "provoked"))
    return PSA([[1, 2]] * 3, defects, **_names("first", "calm", "provoked"))


def memory_one(
    after_cc: Number, after_cd: Number, after_dc: Number, after_dd: Number, first: Number = 1
) -> JointPSA:
    """Return the strategy that cooperates with these chances after each pair of moves.

    As in the literature, its own move comes first: ``after_cd`` applies when it cooperated and
    we defected.

    >>> memory_one(0.9, 0.1, 0.1, 0.9)
    JointPSA(5 states, 2 x 2 actions)
    """
    cooperates = map(as_fraction, (first, after_cc, after_cd, after_dc, after_dd))
    return JointPSA(
        [[[1, 3], [2, 4]]] * 5,
        [[chance, 1 - chance] for chance in cooperates],
        **_names("first", "CC", "CD", "DC", "DD"),
    )


def _memory_one(chances: str) -> JointPSA:
    after: Any = map(Fraction, chances.split())
    return memory_one(*after)


_BUILDERS: dict[str, Callable[[], Automaton]] = {
    "always-cooperate": lambda: _dfa(kind=("C", "kind", "kind")),
    "always-defect": lambda: _dfa(mean=("D", "mean", "mean")),
    "alternator": lambda: _dfa(odd=("C", "even", "even"), even=("D", "odd", "odd")),
    "random": lambda: PSA([[0, 0]], [0.5], **_names("coin")),
    # Rapoport's entry to Axelrod's tournaments (1980).
    "tit-for-tat": lambda: _dfa(calm=("C", "calm", "angry"), angry=("D", "calm", "angry")),
    "suspicious-tit-for-tat": lambda: _dfa(
        angry=("D", "calm", "angry"), calm=("C", "calm", "angry")
    ),
    "tit-for-two-tats": lambda: _dfa(
        calm=("C", "calm", "wary"), wary=("C", "calm", "angry"), angry=("D", "calm", "angry")
    ),
    "two-tits-for-tat": lambda: _dfa(
        calm=("C", "calm", "angry"), angry=("D", "sore", "angry"), sore=("D", "calm", "angry")
    ),
    # The grim trigger of Friedman (1971).
    "grudger": lambda: _dfa(calm=("C", "calm", "grim"), grim=("D", "grim", "grim")),
    # Pavlov, of Nowak and Sigmund (1993). It reads its own last move, which matters under noise.
    "win-stay-lose-shift": lambda: JointPSA(
        [[[0, 1], [1, 0]]] * 2, [0, 1], **_names("agreed", "differed")
    ),
    # Nowak and Sigmund (1992): forgives a third of defections.
    "generous-tit-for-tat": lambda: _reactive(1, Fraction(1, 3)),
    # Joss's entry to Axelrod's first tournament: tit-for-tat that sneaks one defection in ten.
    "joss": lambda: _reactive(Fraction(9, 10), 0),
    # Press and Dyson (2012): for payoffs 3, 0, 5, 1 it takes twice our surplus over 1.
    "extortion": lambda: _memory_one("8/9 1/2 1/3 0"),
    # Stewart and Plotkin (2012): it accepts twice our shortfall from 3.
    "generous-zero-determinant": lambda: _memory_one("1 1/8 1 1/4"),
    # Holds us to 2 a round, whatever we do.
    "equaliser": lambda: _memory_one("3/4 1/4 1/2 1/4"),
}

STRATEGIES = tuple(_BUILDERS)
"""The names that `strategy` knows."""


def strategy(name: str) -> Automaton:
    """Return the classic strategy of that name; see `STRATEGIES`.

    >>> strategy("grudger")
    DFA(2 states, 2 x 2 actions)
    """
    return _BUILDERS[one_of(name, "name", STRATEGIES)]()
