"""The learners that `outplay.learn_model` is measured against: Baum-Welch, and AALpy's hW."""

import random

import numpy as np

import outplay
from automata.jit import compiled, kernel_with
from planners.learning.lanes import LANES, load, store
from planners.learning.sweep import mix_rows

WINDOW = 2000
STEPS = 600


@kernel_with(fastmath=True)
def _expected_counts(moves, sources, coins, ours, theirs, states, move_counts, coin_counts):
    """Forward-backward for an input-output HMM, on the same vector code as the product's sweep."""
    width = coins.shape[1]
    filtered = np.empty((len(ours), width), np.float32)
    belief, future = np.full(width, 1 / states, np.float32), np.ones(width, np.float32)
    onward, log_chance = np.empty(width, np.float32), 0.0
    for t in range(len(ours)):
        chance = np.float32(0)
        for state in range(width):
            filtered[t, state] = belief[state] * coins[theirs[t], state]
            chance += filtered[t, state]
        log_chance += np.log(chance)
        for at in range(0, width, LANES):
            store(filtered, t * width + at, load(filtered, t * width + at) / chance)
        for at in range(0, width, LANES):
            matrix = ours[t] * width * width
            store(belief, at, mix_rows(filtered[t], moves, matrix + at, states, width))
    for t in range(len(ours) - 1, -1, -1):
        matrix, mass = ours[t] * width * width, np.float32(0)
        for at in range(0, width, LANES):
            store(onward, at, mix_rows(future, sources, matrix + at, states, width))
        for state in range(width):
            mass += filtered[t, state] * onward[state]
        for at in range(0, width, LANES):
            fit, played = load(future, at) / mass, theirs[t] * width + at
            for state in range(states):
                cell = matrix + state * width + at
                store(move_counts, cell, load(move_counts, cell) + fit * filtered[t, state])
            explained = load(onward, at) / mass
            visits = explained * load(filtered, t * width + at)
            store(coin_counts, played, load(coin_counts, played) + visits)
            store(future, at, explained * load(coins, played))
    return log_chance


class HiddenMarkovModel:
    """Stepwise Baum-Welch from a random start, for two actions a side."""

    def __init__(self, ours, theirs, states, rng):
        self.states, width = states, -(-states // LANES) * LANES
        self.moves = np.zeros((2, width, width), np.float32)
        self.coins = np.zeros((2, width), np.float32)
        self._fit(rng.gamma(0.5, size=(2, states, states)), rng.uniform(1, 19, (2, states)))
        counts = None
        for step in range(STEPS):
            first = rng.integers(max(len(ours) - WINDOW, 0) + 1)
            _, *new = self._count(ours[first : first + WINDOW], theirs[first : first + WINDOW])
            rate = 0.5 if step < 0.8 * STEPS else 0.1
            counts = [a + rate * (b - a) for a, b in zip(counts or new, new, strict=True)]
            self._fit(*counts)
        for _ in range(10):
            self.log_chance, *counts = self._count(ours, theirs)
            self._fit(*counts)

    def _count(self, ours, theirs):
        n, counts = self.states, (np.zeros_like(self.moves), np.zeros_like(self.coins))
        tables = self.moves, self.moves.transpose(0, 2, 1).copy(), self.coins
        log_chance = compiled(_expected_counts)(*tables, ours, theirs, n, *counts)
        return log_chance, (counts[0] * self.moves)[:, :n, :n], counts[1][:, :n]

    def _fit(self, move_counts, coin_counts):
        n, moves, coins = self.states, move_counts + 1e-3, coin_counts + 0.2
        self.moves[:, :n, :n] = moves / moves.sum(axis=2, keepdims=True)
        self.coins[:, :n] = coins / coins.sum(axis=0)


def baum_welch(ours, theirs, true_states, restarts, seed):
    """Return the likeliest of some restarts. It is told the size, and given a third to spare."""
    rng, states = np.random.default_rng(seed), -(-true_states // 3) * 4
    record = ours.astype(np.int64), theirs.astype(np.int64)
    models = (HiddenMarkovModel(*record, states, rng) for _ in range(restarts))
    return max(models, key=lambda model: model.log_chance)


class BeliefPlayer:
    """Tracks a hidden Markov model's state, and plays what is best on average if it were seen."""

    def __init__(self, model, game):
        n = model.states
        self._moves, self._coins = model.moves[:, :n, :n].astype(float), model.coins[:, :n]
        self._belief, values = np.full(n, 1 / n), np.zeros(n)
        for _ in range(500):
            self._worth = game.payoffs @ self._coins + self._moves @ values
            values = 0.3 * values + 0.7 * self._worth.max(axis=0)

    def act(self):
        return int((self._worth @ self._belief).argmax())

    def observe(self, ours, theirs):
        belief = (self._belief * self._coins[theirs]) @ self._moves[ours]
        self._belief = belief / belief.sum()


def run_hw(dfa, seed):
    """Return what AALpy's resetless learner finds with its default oracle, and the rounds taken.

    The model's start is arbitrary.
    """
    import aalpy

    class Opponent(aalpy.SUL):
        state, rounds = dfa.start, 0

        def pre(self):
            pass

        def post(self):
            pass

        def step(self, action):
            if action is not None:
                self.state, self.rounds = dfa.transitions[self.state, action], self.rounds + 1
            return int(dfa.outputs[self.state])

    random.seed(seed)
    opponent, oracle = Opponent(), aalpy.RandomhWOracle()
    machine = aalpy.run_hW([0, 1], opponent, oracle, "moore", False, print_level=0)
    table = [[machine.states.index(q.transitions[a]) for a in (0, 1)] for q in machine.states]
    return outplay.DFA(table, [state.output for state in machine.states]), opponent.rounds
