"""One sweep of expectation propagation over an unknown transition table and unknown coins.

Beliefs lie in one flat float32 *sheet*, its rows padded to whole lanes: log-weights
``[symbol][state][target]``, then expected counts ``[theirs][state]``. The record is cut into
blocks. Each is predicted from the messages of all the other blocks, so that the sweep cannot
overfit as Baum-Welch does, and then sends a new sheet of messages. A sweep costs
O(rounds * states**2).
"""

import math
from typing import NamedTuple

import numpy as np

from automata.jit import kernel_with, unsigned
from automata.types import Array
from planners.learning.lanes import LANES, exp, larger, largest, load, log, spread, store, total

_LEAK = np.float32(0.01)
"""The chance of a jump to any state, which lets the filter recover from a wrong transition."""
_DOUBT = np.float32(0.01)
"""Keeps one round from changing any odds by more than about 100 to 1."""
_NEGLIGIBLE_LOG = -25.0
_SMALLEST_MESSAGE = 1e-30

_helper = kernel_with(fastmath=True, forceinline=True, _nrt=False)


class Layout(NamedTuple):
    """Sizes. ``states`` is a multiple of four, and ``width`` pads it to whole lanes."""

    states: int
    width: int
    symbols: int
    n_theirs: int
    block: int


class Scratch(NamedTuple):
    """What a sweep works in. Only the rows at the blocks' borders last between sweeps."""

    before: Array  # [border][state]: its chance, given the rounds before the border
    after: Array  # [border][state]: how well it explains the rounds after the border
    chances: Array  # [symbol][state][target]: as probabilities, without the block's own messages
    sources: Array  # [symbol][target][state]: the same transitions, transposed
    news: Array  # a sheet: the block's new messages
    plays: Array  # [theirs][state]: the chance of that action
    filtered: Array  # [round of the block][state]: its chance before that round's coin
    row: Array  # [state]: a step's result so far
    future: Array  # [state]: how well it explains the later rounds
    stakes: Array  # [state]: how much of a round's chance hangs on its transition


@kernel_with(fastmath=True, _nrt=False)
def sweep(
    beliefs: Array,
    messages: Array,
    symbols: Array,
    theirs: Array,
    layout: Layout,
    scratch: Scratch,
    sharpness: np.float32,
    step: np.float32,
    backwards: bool,
) -> float:
    """Renew every block's messages, and return the log-chance of the predictions on the way.

    ``beliefs`` stays the prior plus the sum of all ``messages``.
    """
    n_blocks = len(messages)
    log_chance = 0.0
    for turn in range(n_blocks):
        block = n_blocks - 1 - turn if backwards else turn
        first = block * layout.block
        last = min(first + layout.block, len(symbols))
        message = messages[block]
        _leave_out(beliefs, message, layout, scratch, sharpness)
        log_chance += _filter(symbols, theirs, block, first, last, layout, scratch)
        _smooth(symbols, theirs, block, first, last, layout, scratch)
        _replace_message(beliefs, message, scratch.news, len(scratch.chances), step)
    return log_chance


@_helper
def _leave_out(
    beliefs: Array,
    message: Array,
    layout: Layout,
    scratch: Scratch,
    sharpness: np.float32,
) -> None:
    """Set ``chances``, ``sources`` and ``plays`` to what the other blocks say."""
    states, width, n_symbols, n_theirs, _ = layout
    chances = scratch.chances
    for row in range(n_symbols * states):
        _softmax(chances, beliefs, message, row * width, width, sharpness)
    for matrix in range(0, n_symbols * states * width, states * width):
        for state in range(states):
            for target in range(states):
                chance = chances[unsigned(matrix + state * width + target)]
                scratch.sources[unsigned(matrix + target * width + state)] = chance
    counts = len(chances)
    for at in range(0, width, LANES):
        visits = spread(1e-9)
        for row in range(at, n_theirs * width, width):
            count = larger(load(beliefs, counts + row) - load(message, counts + row), 0)
            store(scratch.plays, row, count)
            visits += count
        for row in range(at, n_theirs * width, width):
            store(scratch.plays, row, load(scratch.plays, row) / visits)


@_helper
def _softmax(
    chances: Array, beliefs: Array, message: Array, first: int, width: int, sharpness: np.float32
) -> None:
    top = spread(-1e30)
    for at in range(first, first + width, LANES):
        top = larger(top, load(beliefs, at) - load(message, at))
    peak, mass = largest(top), spread(0)
    for at in range(first, first + width, LANES):
        gap = (load(beliefs, at) - load(message, at) - peak) * sharpness
        weight = exp(larger(gap, _NEGLIGIBLE_LOG))
        store(chances, at, weight)
        mass += weight
    scale = np.float32(1) / total(mass)
    for at in range(first, first + width, LANES):
        store(chances, at, load(chances, at) * scale)


@_helper
def _filter(
    symbols: Array,
    theirs: Array,
    block: int,
    first: int,
    last: int,
    layout: Layout,
    scratch: Scratch,
) -> float:
    """Run forwards through a block, and return the log-chance of the adversary's actions."""
    states, width = layout.states, layout.width
    filtered, row = scratch.filtered, scratch.row
    jump = _LEAK / np.float32(states)
    log_chance, chance = 0.0, 1.0
    _copy(filtered, 0, scratch.before, block * width, width)
    for t in range(first, last):
        now, mass = (t - first) * width, spread(0)
        for at in range(0, width, LANES):
            weight = load(filtered, now + at) * load(scratch.plays, theirs[t] * width + at)
            store(row, at, weight)
            mass += weight
        predicted = total(mass)
        chance *= predicted
        if chance < 1e-200:
            log_chance, chance = log_chance + math.log(chance), 1.0
        scale = (np.float32(1) - _LEAK) / predicted
        for at in range(0, width, LANES):
            moved = mix_rows(row, scratch.chances, symbols[t] * states * width + at, states, width)
            store(filtered, now + width + at, moved * scale + jump)
    _copy(scratch.before, (block + 1) * width, filtered, (last - first) * width, width)
    return log_chance + math.log(chance)


@_helper
def _smooth(
    symbols: Array,
    theirs: Array,
    block: int,
    first: int,
    last: int,
    layout: Layout,
    scratch: Scratch,
) -> None:
    """Run backwards through a block, and gather each round's messages in ``news``.

    The record's chance is linear in one transition's target: what passes through the other
    states, plus this state's weight times how well that target explains the future.
    """
    states, width = layout.states, layout.width
    row, future, news = scratch.row, scratch.future, scratch.news
    jump = _LEAK / np.float32(states)
    _copy(future, 0, scratch.after, (block + 1) * width, width)
    for t in range(last - 1, first - 1, -1):
        now, matrix, played = (t - first) * width, symbols[t] * states * width, theirs[t] * width
        through, top, mass = spread(0), spread(0), spread(0)
        for at in range(0, width, LANES):
            onward = mix_rows(future, scratch.sources, matrix + at, states, width) + jump
            explained = onward * load(scratch.plays, played + at)
            store(row, at, explained)
            mass += explained
            through += explained * load(scratch.filtered, now + at)
            top = larger(top, load(future, at))
        through_all, peak = total(through), largest(top)
        for at in range(0, width, LANES):
            here = load(scratch.filtered, now + at)
            through, weight = here * load(row, at), here * load(scratch.plays, played + at)
            others = larger(through_all - through, 0) + _DOUBT * through_all
            store(scratch.stakes, at, weight / (others + weight * (peak + jump)))
            count = len(scratch.chances) + played + at
            store(news, count, load(news, count) + through * (np.float32(1) / through_all))
        for at in range(0, width, LANES):
            _send(news, matrix + at, states, width, scratch.stakes, peak - load(future, at))
            store(future, at, load(row, at) * (np.float32(1) / total(mass)))
    _copy(scratch.after, block * width, future, 0, width)


@_helper
def _replace_message(
    beliefs: Array, message: Array, news: Array, first_count: int, step: np.float32
) -> None:
    """Move a block's message, and the beliefs with it, towards ``news``; then blank ``news``."""
    for at in range(0, len(beliefs), LANES):
        sent = load(message, at)
        if at < first_count:
            change = (log(larger(load(news, at), _SMALLEST_MESSAGE)) - sent) * step
            store(news, at, 1)
        else:
            change = load(news, at) - sent
            store(news, at, 0)
        store(message, at, sent + change)
        store(beliefs, at, load(beliefs, at) + change)


@_helper
def mix_rows(weights: Array, matrix: Array, first: int, rows: int, stride: int) -> Array:
    """Return one lane-wide strip of ``weights @ matrix``; the rows come in fours."""
    # Four sums, so that no addition waits for the one before it.
    sum0 = sum1 = sum2 = sum3 = spread(0)
    for row in range(0, rows, 4):
        at = first + row * stride
        sum0 += load(matrix, at) * weights[unsigned(row)]
        sum1 += load(matrix, at + stride) * weights[unsigned(row + 1)]
        sum2 += load(matrix, at + 2 * stride) * weights[unsigned(row + 2)]
        sum3 += load(matrix, at + 3 * stride) * weights[unsigned(row + 3)]
    strip: Array = (sum0 + sum1) + (sum2 + sum3)
    return strip


@_helper
def _send(news: Array, first: int, rows: int, stride: int, stakes: Array, shortfall: Array) -> None:
    """Multiply a strip by ``1 - stake * shortfall``: a message, scaled to be at most 1."""
    for row in range(rows):
        at = first + row * stride
        store(news, at, load(news, at) * (1 - shortfall * stakes[unsigned(row)]))


@_helper
def _copy(to: Array, to_first: int, source: Array, first: int, width: int) -> None:
    for at in range(0, width, LANES):
        store(to, to_first + at, load(source, first + at))
