"""Infer a model of a deterministic Axelrod strategy by playing it again and again."""

import dataclasses
import itertools
import math
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from automata.errors import ModelError
from automata.psa import DFA, JointPSA, TableAutomaton
from outplay.axelrod_bridge.discrimination import UNREPEATABLE, Machine, MachineLearner
from outplay.axelrod_bridge.library import ACTIONS, action_orders
from outplay.axelrod_bridge.live import LivePlayer, Setting
from outplay.axelrod_bridge.trials import LONGEST_TRIAL, Trials, repeated

MAX_KNOWN_LENGTH = 10_000
"""The longest match for which a strategy that reads the length is modelled."""

_USUAL_LENGTH = 200
_LENGTH_TRIALS = 20
_REPEATED_TRIALS = 300


def infer(strategy: Any, setting: Setting, length_is_given: bool) -> TableAutomaton:
    """Return a model that agrees with the strategy on every trial, or raise ModelError."""
    endless = dataclasses.replace(setting, length=math.inf)
    trials = Trials(noisy=setting.noise > 0)
    machine = _learn(_BlackBox(strategy, endless), trials)
    if setting.length < math.inf or not length_is_given:
        machine = _told_the_length(machine, strategy, setting, trials)
    return _automaton(machine)


def _told_the_length(machine: Machine, strategy: Any, setting: Setting, trials: Trials) -> Machine:
    """Add to a machine for endless matches whatever the strategy does as a known end nears."""
    length = int(setting.length) if setting.length <= MAX_KNOWN_LENGTH else _USUAL_LENGTH
    told = _BlackBox(strategy, dataclasses.replace(setting, length=length))
    words = [bytes(length - 1), *(trials.moody(length)[1:] for _ in range(_LENGTH_TRIALS))]
    ending = _departures(machine, told, words)
    if not ending:
        return machine
    if length != setting.length:
        raise ModelError(
            f"it reads the length of the match; give rounds, of at most {MAX_KNOWN_LENGTH:,}, "
            "or math.inf if it is not told"
        )
    clocked = _with_clock(machine, ending, length)
    if _departures(clocked, told, {*words, *(word[: length - 1] for word in trials.general())}):
        raise ModelError("it reads the length of the match, and not just to fix its last moves")
    return clocked


class _BlackBox:
    """Answers a trial with the strategy's intended moves: 0 cooperates, as in the trial."""

    def __init__(self, strategy: Any, setting: Setting) -> None:
        self.game = setting.game
        self._player = LivePlayer(strategy, setting, seed=0)
        self._answers: dict[bytes, bytes] = {}

    def __call__(self, word: bytes) -> bytes:
        if word not in self._answers:
            self._answers[word] = self._play(word)
        return self._answers[word]

    def _play(self, word: bytes) -> bytes:
        player, (ours, theirs) = self._player, action_orders(self.game)
        player.restart()
        intended = [player.act()]
        for letter in word:
            player.observe(ours[letter & 1], intended[-1] ^ letter >> 1)
            intended.append(player.act())
        return bytes(theirs[action] for action in intended)


def _learn(ask: _BlackBox, trials: Trials) -> Machine:
    """Refine a machine until it passes every trial so far, and then new ones aimed at it."""
    learner = MachineLearner(ask, trials.n_inputs)
    words = list(trials.general())
    if any(ask(word)[:-1] != ask(word[:-1]) for word in words[:_REPEATED_TRIALS]):
        raise ModelError(UNREPEATABLE)
    while True:
        while sum(map(learner.fit, words)):
            pass
        aimed = itertools.chain(
            trials.beyond(learner.machine, list(learner.routes)), _best_reply(learner.machine, ask)
        )
        failed = list(filter(learner.fit, aimed))
        if not failed:
            return learner.machine
        words += failed


def _best_reply(machine: Machine, ask: _BlackBox) -> Iterator[bytes]:
    """A planner seeks out the places where a model is too kind, so its plan is the best trial."""
    from planners.cycles.solve import optimal_cycle

    ours = action_orders(ask.game)[0]
    plan = optimal_cycle(_noiseless(machine), ask.game)
    prefix, cycle = (bytes(ours[action] for action in part) for part in (plan.prefix, plan.cycle))
    yield prefix + repeated(cycle, LONGEST_TRIAL)


def _departures(machine: Machine, ask: _BlackBox, words: Iterable[bytes]) -> dict[int, int]:
    """Return the rounds in which the strategy differs from the machine, with what it played."""
    return {
        t: played
        for word in words
        for t, (played, expected) in enumerate(zip(ask(word), machine.answer(word), strict=True))
        if played != expected
    }


def _with_clock(machine: Machine, ending: dict[int, int], length: int) -> Machine:
    """Return the machine with a count of the rounds, playing ``ending[t]`` in round ``t``."""
    states, numbers = [(0, 0)], {(0, 0): 0}
    clocked = Machine()
    for state, t in states:  # grows as it is read
        targets = [(target, min(t + 1, length - 1)) for target in machine.transitions[state]]
        for target in targets:
            if target not in numbers:
                numbers[target] = len(states)
                states.append(target)
        clocked.transitions.append([numbers[target] for target in targets])
        clocked.outputs.append(ending.get(t, machine.outputs[state]))
    return clocked


def _noiseless(machine: Machine) -> DFA:
    transitions = np.array(machine.transitions)[:, :2]
    return DFA(transitions, machine.outputs, our_actions=ACTIONS, their_actions=ACTIONS)


def _automaton(machine: Machine) -> TableAutomaton:
    if len(machine.transitions[0]) == 2:
        return _noiseless(machine)
    by_flip = np.reshape(machine.transitions, (-1, 2, 2)).transpose(0, 2, 1)
    defects = np.array(machine.outputs, dtype=bool)
    by_move = np.where(defects[:, None, None], by_flip[:, :, ::-1], by_flip)
    return JointPSA(by_move, defects, our_actions=ACTIONS, their_actions=ACTIONS)
