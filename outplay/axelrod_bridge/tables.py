"""Exact models of the Axelrod families that are defined by a table. They hold under any noise."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from automata.automaton import Automaton
from automata.errors import LimitError
from automata.psa import JointPSA
from automata.pta import PTA
from outplay.axelrod_bridge.library import ACTIONS, axelrod_library

MAX_TABLE_STATES = 10**6

State = TypeVar("State", bound=Hashable)
Moves = tuple[Any, ...]
Window = tuple[int, Moves, Moves, Moves]
"""Rounds played, up to the end of the opening; its last moves; our last moves; our first moves."""


def read_table(strategy: Any) -> Automaton | None:
    """Return the model of a strategy that is at its start, or None if it is no table.

    A family is known by its ``strategy`` method, since a subclass that overrides the method
    may carry a table that it never uses.
    """
    axelrod = axelrod_library()
    readers = {
        axelrod.FSMPlayer.strategy: _finite_state_machine,
        axelrod.Cycler.strategy: _cycler,
        axelrod.Random.strategy: _coin,
        axelrod.MemoryOnePlayer.strategy: _memory_one,
        axelrod.MemoryTwoPlayer.strategy: _memory_two,
        axelrod.LookerUp.strategy: _looker_up,
        axelrod.Gambler.strategy: _looker_up,
        axelrod.HMMPlayer.strategy: _hidden_markov_model,
    }
    reader = readers.get(type(strategy).strategy)
    return reader(strategy) if reader else None


def _finite_state_machine(strategy: Any) -> Automaton:
    """Axelrod's machines put actions on transitions, so our state is the pair of the two."""
    table = strategy.fsm.state_transitions
    return _explore(
        (strategy.fsm.state, strategy.initial_action),
        reaction=lambda state: state[1],
        step=lambda state, ours, _: table[state[0], ours],
        name=lambda state: f"{state[0]}{state[1]}",
    )


def _cycler(strategy: Any) -> Automaton:
    cycle = axelrod_library().action.str_to_actions(strategy.cycle)
    return _explore(0, cycle.__getitem__, lambda place, *_: (place + 1) % len(cycle), str)


def _coin(strategy: Any) -> Automaton:
    return _explore("coin", lambda _: strategy.p, lambda state, *_: state, str)


def _memory_one(strategy: Any) -> Automaton:
    table = strategy._four_vector
    return _window((strategy._initial,), (1, 1, 0), lambda its, ours, _: table[its + ours])


def _memory_two(strategy: Any) -> Automaton:
    table = strategy._sixteen_vector
    return _window(strategy._initial[:2], (2, 2, 0), lambda its, ours, _: table[its, ours])


def _looker_up(strategy: Any) -> Automaton:
    table = strategy.lookup_dict
    depths = [len(moves) for moves in next(iter(table))]
    return _window(strategy.initial_actions, depths, lambda *key: table[key])


def _hidden_markov_model(strategy: Any) -> Automaton:
    """It moves and then emits, so its first action needs a state of its own."""
    hmm = strategy.hmm
    rows = [
        [[0, *after_c], [0, *after_d]]
        for after_c, after_d in zip(hmm.transitions_C, hmm.transitions_D, strict=True)
    ]
    return PTA(
        [rows[hmm.state], *rows],
        list(map(_bias, [strategy.initial_action, *hmm.emission_probabilities])),
        state_names=["first", *map(str, range(len(rows)))],
        our_actions=ACTIONS,
        their_actions=ACTIONS,
    )


def _window(opening: Moves, depths: Any, look_up: Callable[[Moves, Moves, Moves], Any]) -> JointPSA:
    """Model a strategy that plays an opening, and then looks up a window of the match."""
    its_depth, our_depth, opening_depth = depths

    def reaction(window: Window) -> Any:
        return opening[window[0]] if window[0] < len(opening) else look_up(*window[1:])

    def step(window: Window, ours: Any, its: Any) -> Window:
        played, its_last, our_last, our_first = window
        return (
            min(played + 1, len(opening)),
            (*its_last, its)[len(its_last) == its_depth :],
            (*our_last, ours)[len(our_last) == our_depth :],
            (*our_first, ours)[:opening_depth],
        )

    def name(window: Window) -> str:
        parts = ("".join(map(str, moves)) for moves in window[1:] if moves)
        return ("" if its_depth == our_depth == 1 else " ").join(parts) or "first"

    return _explore((0, (), (), ()), reaction, step, name)


def _explore(
    start: State,
    reaction: Callable[[State], Any],
    step: Callable[[State, Any, Any], State],
    name: Callable[[State], str],
) -> JointPSA:
    """Number the states that any moves lead to, also moves that only noise brings about."""
    moves = tuple(axelrod_library().Action)
    states, numbers = [start], {start: 0}

    def number_of(state: State) -> int:
        if state not in numbers:
            if len(states) == MAX_TABLE_STATES:
                raise LimitError(f"the strategy's table has over {MAX_TABLE_STATES:,} states")
            numbers[state] = len(states)
            states.append(state)
        return numbers[state]

    transitions = [
        [[number_of(step(state, ours, its)) for its in moves] for ours in moves]
        for state in states  # grows as it is read
    ]
    return JointPSA(
        transitions,
        [_bias(reaction(state)) for state in states],
        state_names=map(name, states),
        our_actions=ACTIONS,
        their_actions=ACTIONS,
    )


def _bias(reaction: Any) -> tuple[float, float]:
    """A table holds actions, or chances of cooperating."""
    cooperates = 1 - reaction.value if hasattr(reaction, "value") else min(max(reaction, 0), 1)
    return cooperates, 1 - cooperates
