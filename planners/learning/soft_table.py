"""Beliefs about a hidden automaton's transitions and coins, refined by sweeps over a record."""

import functools

import numpy as np

from automata.jit import compiled
from automata.types import Array, FloatArray, IntArray
from planners.learning.hypothesis import Record
from planners.learning.lanes import LANES
from planners.learning.sweep import Layout, Scratch, sweep

_IMPOSSIBLE = -1e4
_HINTED_ROUNDS = 8
"""The hint about a coin weighs as much as this many rounds."""
_FADING = np.float32(0.95)
_STEP = np.float32(0.65)
"""How far a message moves towards its new value. Full steps make the beliefs oscillate."""


class SoftTable:
    """A belief about each transition's target and each state's coin.

    Beliefs start from a hint: log-weights ``moves[symbol][state][target]``, and rough
    ``coins[state][theirs]``. It breaks the symmetry between the states, whose number must be a
    multiple of four, and fades with every sweep.
    """

    def __init__(self, record: Record, joint: bool, moves: FloatArray, coins: FloatArray) -> None:
        n_symbols, states, _ = moves.shape
        self._palette = _palette(record.n_theirs)
        width = -(-states // LANES) * LANES
        # Longer blocks spread the cost of a sheet, but hide more of the record from each round.
        block = max(min(max(40, n_symbols * states * 2 // 3), len(record) // 32), 4)
        self._layout = Layout(states, width, n_symbols, len(self._palette), record.n_theirs, block)
        self._inputs = record.symbols(joint), record.theirs, self._palette.T.astype("f4").ravel()
        size = states * (n_symbols * width + len(self._palette))
        n_blocks = -(-len(record) // block)
        self._messages = _aligned(n_blocks * size).reshape(n_blocks, size)
        self._scratch = Scratch(
            before=_aligned((n_blocks + 1) * width),
            after=_aligned((n_blocks + 1) * width),
            chances=_aligned(size),
            sources=_aligned(size),
            product=_aligned(size),
            plays=_aligned(record.n_theirs * width),
            filtered=_aligned((block + 1) * width),
            row=_aligned(width),
            future=_aligned(width),
            move_stakes=_aligned(width),
            coin_stakes=_aligned(width),
        )
        self._scratch.product[:] = 1
        for border in self._borders():
            border[:] = 1 / states
        self._hint, self._beliefs = _aligned(size), _aligned(size)
        self._beliefs[:] = _IMPOSSIBLE
        self._moves(self._hint)[:] = self._moves(self._beliefs)[:] = moves
        log_palette = np.log(self._palette.T)
        self._coins(self._hint)[:] = _HINTED_ROUNDS * coins @ log_palette
        # The palette is dense near the sure coins; the second term evens that out.
        self._coins(self._beliefs)[:] = self._coins(self._hint) + log_palette.mean(axis=0)
        self._joint = joint
        self._our_shares = np.bincount(record.ours, minlength=record.n_ours) / len(record)

    def refine(self, sweeps: int, sharpness: float) -> float:
        """Sweep, and return the log-chance of the record, each block predicted from the rest.

        Beliefs about targets are raised to the power ``sharpness``. Above 1 that amplifies faint
        structure, which would otherwise die away.
        """
        for turn in range(sweeps):
            log_chance = compiled(sweep)(
                self._beliefs,
                self._messages,
                *self._inputs,
                self._layout,
                self._scratch,
                np.float32(sharpness),
                _STEP,
                turn % 2 == 1,
            )
            self._beliefs -= (1 - _FADING) * self._hint
            self._hint *= _FADING
        return log_chance

    @property
    def table(self) -> IntArray:
        """``[state][symbol]``: the likeliest targets."""
        return np.asarray(self._moves(self._beliefs).argmax(axis=2).T)

    @property
    def start(self) -> int:
        """The likeliest state in the first round."""
        return int(self._borders()[1][0].argmax())

    @property
    def certainty(self) -> float:
        """The chance of the likeliest target, averaged over the transitions as they are taken."""
        likeliest = _softmax(self._moves(self._beliefs)).max(axis=2)
        if self._joint:
            coins = _softmax(self._coins(self._beliefs)) @ self._palette
            likeliest = (likeliest.reshape(-1, *coins.T.shape) * coins.T).sum(axis=1)
        visits = np.multiply(*self._borders())
        visits /= visits.sum(axis=1, keepdims=True)
        return float(self._our_shares @ likeliest @ visits.mean(axis=0))

    def _borders(self) -> list[Array]:
        states, width = self._layout[:2]
        return [border.reshape(-1, width)[:, :states] for border in self._scratch[:2]]

    def _moves(self, sheet: Array) -> Array:
        states, width, symbols = self._layout[:3]
        return sheet[: symbols * states * width].reshape(symbols, states, width)[:, :, :states]

    def _coins(self, sheet: Array) -> Array:
        states = self._layout.states
        return sheet[-states * self._layout.coins :].reshape(states, -1)


@functools.cache
def _palette(n_theirs: int) -> FloatArray:
    """Return ``[coin][theirs]``: coins spread over all that there are, densest near sure ones."""
    if n_theirs == 2:
        chance = np.sin(np.pi / 2 * (np.arange(LANES) + 0.5) / LANES) ** 2
        return np.column_stack([1 - chance, chance])
    size = LANES * (2 + n_theirs // 4)
    # Square roots of coins lie on a sphere, where distance says how soon two are told apart.
    roots = np.sqrt(np.random.default_rng(0).dirichlet(np.full(n_theirs, 0.5), 20 * size))
    chosen = list(np.eye(n_theirs))
    nearness = roots.max(axis=1)
    while len(chosen) < size:
        chosen.append(roots[nearness.argmin()])
        nearness = np.maximum(nearness, roots @ chosen[-1])
    return np.asarray(0.99 * np.square(chosen) + 0.01 / n_theirs)


def _softmax(rows: Array) -> Array:
    weights = np.exp(rows - rows.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def _aligned(size: int) -> Array:
    """Return float32 zeros that start on a cache line, so that no lanes straddle two."""
    room = np.zeros(size + LANES, np.float32)
    first = -room.ctypes.data // 4 % LANES
    return room[first : first + size]
