"""Recover a hidden automaton from one recorded match, with no reset and no bound on its size."""

from dataclasses import dataclass, field

import numpy as np

from automata.arguments import random_generator
from automata.automaton import Names
from automata.errors import ArgumentError, LimitError
from automata.game import Game, as_game
from automata.psa import DFA, PSA, JointPSA, TableAutomaton
from automata.tables import indexed, read_indices, read_only
from automata.types import Array, IntArray, Progress, Seed, Table
from planners.learning.hypothesis import Hypothesis, Record
from planners.learning.search import Search

MAX_ROUNDS = 10**7
MAX_ACTIONS = 64

_HELD_OUT_SHARE = 0.1
_LONGEST_DRAFT = 200_000
"""A longer record is searched by its opening rounds, and mostly just polished on the rest."""
_EFFORT_PER_ROUND = 1.5e-3
_LEAST_EFFORT, _MOST_EFFORT = 0.5, 36.0


@dataclass(frozen=True)
class HeldOut:
    """How well a model predicted rounds that it had not seen."""

    rounds: int
    accuracy: float
    """The share of them in which the adversary played the model's likeliest action."""
    bits: float
    """The log-loss per round: 0 is certainty, and a fair coin costs 1."""
    coin_bits: float
    """The log-loss of a single coin, for comparison."""

    def __repr__(self) -> str:
        return (
            f"HeldOut(rounds={self.rounds}, accuracy={self.accuracy:.3f}, "
            f"bits={self.bits:.3f}, coin_bits={self.coin_bits:.3f})"
        )


@dataclass(frozen=True, eq=False)
class Fit:
    """What a learned model's ``fit`` attribute says about it."""

    trusted: bool
    """It is far likelier than a single coin, and no test found structure that it misses."""
    held_out: HeldOut | None
    """The score, on the later rounds, of the model that was fitted to the earlier ones."""
    rounds: int
    evidence: float = field(repr=False)
    """The log-odds of this model over a single coin, after paying for its size."""
    counts: IntArray = field(repr=False)
    """``[state][ours][theirs]``: how often each was seen."""
    tried: Array = field(repr=False)
    """``[state][ours]``: whether a round followed that move. If not, its target is a guess."""
    last_state: int = field(repr=False)
    """The state after the last round, from which the match goes on."""
    starts: tuple[int, ...] = field(repr=False)
    """The states that the match may have begun in. The model's start is the likeliest."""
    opening: tuple[int, ...] = field(repr=False)
    """Our first moves, up to where they had led all of those to one state."""


def learn_model(
    ours: Table,
    theirs: Table,
    seed: Seed = None,
    *,
    game: Game | None = None,
    progress: Progress | None = None,
) -> TableAutomaton:
    """Return the DFA, PSA or JointPSA that best explains a match. Its start is round 1's state.

    The model's ``fit`` says whether it is trusted, and how well at least the last tenth of the
    match was predicted before it was seen. The ``game`` supplies the actions' names and number, for
    when some were never played. This is a search with no guarantee. It ends when a model is
    trusted, or after work that is linear in the rounds and takes under a minute. For a learner with
    a guarantee, see `HomingLearner` (Theorem 5.1).

    >>> ours = np.random.default_rng(0).integers(2, size=200)
    >>> model = learn_model(ours, [0, *ours[:-1]], seed=0)  # tit-for-tat
    >>> model, model.transitions.tolist(), model.fit.trusted, model.fit.held_out.accuracy
    (DFA(2 states, 2 x 2 actions), [[0, 1], [0, 1]], True, 1.0)
    """
    game = None if game is None else as_game(game)
    record, rng = read_record(ours, theirs, game), random_generator(seed)
    effort = min(max(_EFFORT_PER_ROUND * len(record), _LEAST_EFFORT), _MOST_EFFORT) / 2
    report = progress or (lambda share: None)
    seen = min(len(record) - int(_HELD_OUT_SHARE * len(record)), _LONGEST_DRAFT)
    draft = _fit(
        record.part(slice(seen)), game, None, None, effort, rng, lambda share: report(share / 2)
    )
    return _fit(record, game, draft, None, effort, rng, lambda share: report((1 + share) / 2))


def refit(
    ours: Table,
    theirs: Table,
    game: Game,
    previous: TableAutomaton | None,
    effort: float,
    seed: Seed = None,
    explored: Array | None = None,
) -> TableAutomaton:
    """Return the best model of a match that has grown since ``previous`` was fitted to it.

    ``effort`` bounds the search, in units of work that take about a second; with 0 the previous
    model is only polished. New structure is sought in the rounds that the mask ``explored``
    marks, by default all. The held-out score is that of ``previous`` on the new rounds.
    """
    record = read_record(ours, theirs, game)
    return _fit(record, game, previous, explored, effort, random_generator(seed), None)


def read_record(ours: Table, theirs: Table, game: Game | None) -> Record:
    """Check two sequences of actions. With no game, each side has at least two."""
    if game and max(game.payoffs.shape) > MAX_ACTIONS:
        raise LimitError(f"a model can be learned for at most {MAX_ACTIONS} actions a side")
    sides = []
    for name, given, count in zip(
        ("ours", "theirs"),
        (ours, theirs),
        game.payoffs.shape if game else (MAX_ACTIONS, MAX_ACTIONS),
        strict=True,
    ):
        moves = read_indices(given, indexed(name), count, "actions")
        if moves.ndim != 1:
            raise ArgumentError(f"{name} must be a sequence of actions, one for each round")
        if len(moves) > MAX_ROUNDS:
            raise LimitError(f"{len(moves):,} rounds are above the limit of {MAX_ROUNDS:,}")
        sides.append((moves.astype(np.int32), count if game else max(2, int(moves.max()) + 1)))
    (our_moves, n_ours), (their_moves, n_theirs) = sides
    if len(our_moves) != len(their_moves):
        raise ArgumentError(f"ours has {len(our_moves):,} rounds, but theirs {len(their_moves):,}")
    return Record(our_moves, their_moves, n_ours, n_theirs)


def as_model(hypothesis: Hypothesis, game: Game | None) -> TableAutomaton:
    """Return the simplest kind of automaton that a trimmed hypothesis stands for."""
    record, table = hypothesis.record, hypothesis.table
    names = Names(our_actions=game.our_actions, their_actions=game.their_actions) if game else {}
    if hypothesis.joint:
        return JointPSA(table.reshape(hypothesis.counts.shape), hypothesis.coins, **names)
    if hypothesis.is_exact:
        return DFA(table, hypothesis.plays.argmax(axis=1), n_theirs=record.n_theirs, **names)
    return PSA(table, hypothesis.coins, **names)


def _fit(
    record: Record,
    game: Game | None,
    previous: TableAutomaton | None,
    explored: Array | None,
    effort: float,
    rng: "np.random.Generator",
    progress: Progress | None,
) -> TableAutomaton:
    rounds = np.arange(len(record))
    if explored is not None and explored.any():
        rounds = rounds[explored]
    search = Search(record, rounds, effort, rng, progress)
    start, held_out = None, None
    if previous:
        table = previous.transitions.reshape(previous.n_states, -1)
        start = Hypothesis(record, table, previous.start, isinstance(previous, JointPSA))
        held_out = _score_unseen(start, previous.fit.rounds)
    search.run(start, was_trusted=bool(previous and previous.fit.trusted))
    if progress:
        progress(1.0)
    best = search.best
    tries = best.counts.sum(axis=2)
    tries[best.path[-2], record.ours[-1]] -= 1
    starts, rounds_in_doubt = best.likely_starts()
    fit = Fit(
        trusted=search.is_trusted,
        held_out=held_out,
        rounds=len(record),
        evidence=best.score - search.coin.score,
        counts=read_only(best.counts),
        tried=read_only(tries > 0),
        last_state=int(best.path[-1]),
        starts=starts,
        opening=tuple(record.ours[:rounds_in_doubt].tolist()),
    )
    return as_model(best, game).with_fit(fit)


def _score_unseen(hypothesis: Hypothesis, seen: int) -> HeldOut | None:
    """Score the rounds after the first ``seen``, with the coins that those first ones gave."""
    record = hypothesis.record
    if seen >= len(record):
        return None
    earlier = hypothesis.on(record.part(slice(seen)))
    states, played = hypothesis.path[seen:-1], record.theirs[seen:]
    single_coin = (earlier.plays.sum(axis=0) + 0.5) / (seen + 0.5 * record.n_theirs)
    return HeldOut(
        rounds=len(played),
        accuracy=float(np.mean(earlier.coins.argmax(axis=1)[states] == played)),
        bits=float(-np.log2(earlier.coins[states, played]).mean()),
        coin_bits=float(-np.log2(single_coin[played]).mean()),
    )
