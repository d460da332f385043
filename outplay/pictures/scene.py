"""Choose what a picture of an automaton shows: which states, which arrows, and the plan's route."""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np

from automata.automaton import Automaton
from automata.digraph import Digraph, breadth_first
from automata.psa import JointPSA, TableAutomaton
from automata.pta import PTA

Role = Literal["repeated", "opening", "other"]
"""What an arrow is to the plan: taken again and again, taken on the way there, or not taken."""

_ARROWS_PER_STATE = 3


class Step(NamedTuple):
    """One way out of a state. ``theirs`` is None unless the adversary's own move matters."""

    ours: int
    theirs: int | None
    chance: float
    target: int


class Arrow(NamedTuple):
    """All the steps of one role between two states."""

    source: int
    target: int
    role: Role
    steps: list[Step]


class Gap(NamedTuple):
    """A stretch of the plan that is left out, and the state in which the picture takes it up."""

    length: int
    target: int
    role: Role


class Route(NamedTuple):
    """Our action and its role in each shown state of a plan; and gaps, by their first state."""

    moves: dict[int, tuple[int, Role]]
    gaps: dict[int, Gap]


class Scene(NamedTuple):
    """An arrow of the plan may lead to a state that is not shown."""

    states: list[int]
    starts: dict[int, float]
    arrows: list[Arrow]
    n_arrows_left_out: int
    gaps: dict[int, Gap]
    traps: set[int]


def compose(automaton: Automaton, plan: Any, max_states: int) -> Scene:
    """Show a small automaton whole. Of a large one show the plan, or else the start, and around."""
    steps_from = functools.partial(_steps, automaton, is_noisy=getattr(plan, "noise", 0) > 0)
    is_small = automaton.n_states <= max_states
    starts = _starts(automaton, max_states)
    moves, gaps = _route(plan, steps_from, max_states if is_small else max(2, max_states * 2 // 3))
    if is_small:
        states = list(dict.fromkeys([*moves, *starts, *range(automaton.n_states)]))
    elif moves:
        targets = (step.target for state in moves for step in steps_from(state))
        neighbours = (target for target in targets if target not in gaps)
        states = list(dict.fromkeys([*moves, *neighbours]))[:max_states]
    else:
        states = _nearest(starts, steps_from, max_states)
    arrows = sorted(_arrows(states, moves, steps_from), key=_importance)
    most = _ARROWS_PER_STATE * max_states
    traps = _traps(plan, states) if moves else set()
    return Scene(states, starts, arrows[:most], len(arrows[most:]), gaps, traps)


def _steps(automaton: Automaton, state: int, is_noisy: bool) -> list[Step]:
    if isinstance(automaton, PTA):
        return [
            Step(ours, None, float(chance), target)
            for ours in range(automaton.n_ours)
            for target, chance in automaton.successors(state, ours).items()
        ]
    assert isinstance(automaton, TableAutomaton)
    rows = automaton.transitions[state].tolist()
    if not isinstance(automaton, JointPSA):
        return [Step(ours, None, 1, target) for ours, target in enumerate(rows)]
    possible = np.flatnonzero(automaton.bias[state] + is_noisy).tolist()
    steps = []
    for ours, row in enumerate(rows):
        if len({row[theirs] for theirs in possible}) == 1:
            steps.append(Step(ours, None, 1, row[possible[0]]))
        else:
            steps += [Step(ours, theirs, 1, row[theirs]) for theirs in possible]
    return steps


def _starts(automaton: Automaton, max_states: int) -> dict[int, float]:
    if isinstance(automaton, TableAutomaton):
        return {automaton.start: 1.0}
    assert isinstance(automaton, PTA)
    chances = automaton.start_distribution
    likeliest = np.argsort(-chances, kind="stable")[:max_states].tolist()
    return {state: float(chances[state]) for state in likeliest if chances[state]}


def _route(plan: Any, steps_from: Callable[[int], list[Step]], most: int) -> Route:
    """Follow a plan through at most ``most`` states. One for a hidden state has no route."""
    if cycle := _cycle_of(plan):
        return _route_of_cycle(cycle, most)
    if getattr(plan, "policy", None) is None:
        return Route({}, {})

    def planned(state: int) -> list[Step]:
        return [step for step in steps_from(state) if step.ours == plan.policy[state]]

    visited = _nearest([plan.automaton.start], planned, most)
    passing = _transient({state: [step.target for step in planned(state)] for state in visited})
    moves: dict[int, tuple[int, Role]] = {
        state: (int(plan.policy[state]), "opening" if state in passing else "repeated")
        for state in visited
    }
    return Route(moves, {})


def _cycle_of(plan: Any) -> Any:
    return plan if hasattr(plan, "cycle_states") else getattr(plan, "cycle", None)


def _route_of_cycle(plan: Any, most: int) -> Route:
    route = Route({}, {})

    def follow(states: Sequence[int], actions: Sequence[int], role: Role, room: int) -> None:
        for state, action in zip(states[:room], actions, strict=False):
            route.moves[state] = action, role
        if room < len(states):
            route.gaps[states[room]] = Gap(len(states) - room, plan.cycle_states[0], role)

    follow(plan.prefix_states, plan.prefix, "opening", max(most - len(plan.cycle), most // 8, 1))
    follow(plan.cycle_states, plan.cycle, "repeated", most - len(route.moves))
    return route


def _nearest(roots: Iterable[int], steps_from: Callable[[int], list[Step]], most: int) -> list[int]:
    found = list(roots)
    for state in found:  # grows as it is read
        targets = dict.fromkeys(step.target for step in steps_from(state))
        found += itertools.islice((t for t in targets if t not in found), most - len(found))
    return found


def _transient(successors: dict[int, Iterable[int]]) -> set[int]:
    """Return the states that are surely left for good; none if the graph is only a part."""
    import networkx

    graph: Any = networkx.DiGraph(successors)
    if len(graph) > len(successors):
        return set()
    return set(successors).difference(*networkx.attracting_components(graph))


def _arrows(
    states: list[int], moves: dict[int, tuple[int, Role]], steps_from: Callable[[int], list[Step]]
) -> Iterator[Arrow]:
    shown = set(states)
    for state in states:
        groups: dict[tuple[int, Role], list[Step]] = {}
        for step in steps_from(state):
            if state in moves and step.ours == moves[state][0]:
                groups.setdefault((step.target, moves[state][1]), []).append(step)
            elif step.target in shown:
                groups.setdefault((step.target, "other"), []).append(step)
        yield from (Arrow(state, *key, steps) for key, steps in groups.items())


def _importance(arrow: Arrow) -> tuple[bool, float]:
    return arrow.role == "other", -max(step.chance for step in arrow.steps)


def _traps(plan: Any, states: list[int]) -> set[int]:
    """Return the states from which the best long-run payoff is less than from the start."""
    from planners.mdp.long_run import long_run
    from planners.mdp.process import VisibleGame

    visible = VisibleGame.of(plan.automaton, plan.game, getattr(plan, "noise", 0))
    offsets, targets, _ = visible.process.rows
    backwards = Digraph.of_rows(offsets[:: plan.automaton.n_ours], targets).reversed()[0]
    best = cycle.cycle_states[0] if (cycle := _cycle_of(plan)) else plan.automaton.start
    if breadth_first(backwards, np.flatnonzero(visible.states == best)).places.all():
        return set()  # there is always a way back, which spares a large automaton the solving
    gains = long_run(visible.process).gains
    poorer = visible.states[gains < gains[0] - 1e-9]
    return set(np.intersect1d(poorer, states).tolist())
