"""Beliefs about a hidden automaton's transitions and coins, refined by sweeps over a record."""

import numpy as np

from automata.jit import compiled
from automata.types import Array, FloatArray, IntArray
from planners.learning.hypothesis import Record
from planners.learning.lanes import LANES
from planners.learning.sweep import Layout, Scratch, sweep

_IMPOSSIBLE = -1e4
_HINTED_SHARE = 0.1
"""The hint about the coins weighs as much as this share of the record."""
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
        self.record, self.joint = record, joint
        n_symbols, states, _ = moves.shape
        self.n_states = states
        width = -(-states // LANES) * LANES
        # Longer blocks spread the cost of a sheet, but hide more of the record from each round.
        block = max(min(max(40, n_symbols * states * 2 // 3), len(record) // 32), 4)
        n_blocks = -(-len(record) // block)
        self._layout = Layout(states, width, n_symbols, record.n_theirs, block)
        self._n_moves = n_symbols * states * width
        sheet = self._n_moves + record.n_theirs * width
        self._messages = _aligned(n_blocks * sheet).reshape(n_blocks, sheet)
        self._scratch = Scratch(
            before=_aligned((n_blocks + 1) * width),
            after=_aligned((n_blocks + 1) * width),
            chances=_aligned(self._n_moves),
            sources=_aligned(self._n_moves),
            news=_aligned(sheet),
            plays=_aligned(record.n_theirs * width),
            filtered=_aligned((block + 1) * width),
            row=_aligned(width),
            future=_aligned(width),
            stakes=_aligned(width),
        )
        self._scratch.news[: self._n_moves] = 1
        for border in self._borders():
            border[:] = 1 / states
        self._hint, self._beliefs = _aligned(sheet), _aligned(sheet)
        self._beliefs[: self._n_moves] = _IMPOSSIBLE  # which the padding stays
        self._moves(self._hint)[:] = self._moves(self._beliefs)[:] = moves
        self._counts(self._hint)[:] = coins.T * (_HINTED_SHARE * len(record) / states)
        self._counts(self._beliefs)[:] = self._counts(self._hint) + 1 / record.n_theirs

    def refine(self, sweeps: int, sharpness: float) -> float:
        """Sweep, and return the log-chance of the record, each block predicted from the rest.

        Beliefs about targets are raised to the power ``sharpness``. Above 1 that amplifies faint
        structure, which would otherwise die away.
        """
        for turn in range(sweeps):
            log_chance = compiled(sweep)(
                self._beliefs,
                self._messages,
                self.record.symbols(self.joint),
                self.record.theirs,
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
        _, after = self._borders()
        return int(after[0].argmax())

    @property
    def certainty(self) -> float:
        """The chance of the likeliest target, averaged over the transitions as they are taken."""
        moves, counts = self._moves(self._beliefs), self._counts(self._beliefs)
        likeliest = 1 / np.exp(moves - moves.max(axis=2, keepdims=True)).sum(axis=2)
        by_our_move = likeliest.reshape(self.record.n_ours, -1, self.n_states) * counts
        our_shares = np.bincount(self.record.ours, minlength=self.record.n_ours)
        return float(our_shares @ by_our_move.sum(axis=(1, 2)) / our_shares.sum() / counts.sum())

    def _borders(self) -> list[Array]:
        return [self._rows(border) for border in (self._scratch.before, self._scratch.after)]

    def _moves(self, sheet: Array) -> Array:
        return self._rows(sheet[: self._n_moves]).reshape(-1, self.n_states, self.n_states)

    def _counts(self, sheet: Array) -> Array:
        return self._rows(sheet[self._n_moves :])

    def _rows(self, padded: Array) -> Array:
        return padded.reshape(-1, self._layout.width)[:, : self.n_states]


def _aligned(size: int) -> Array:
    """Return float32 zeros that start on a cache line, so that no lanes straddle two."""
    room = np.zeros(size + LANES, np.float32)
    first = -room.ctypes.data // room.itemsize % LANES
    return room[first : first + size]
