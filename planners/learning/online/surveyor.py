"""The player for long matches: it explores until it trusts a model, and then exploits it."""

import numpy as np

from automata.game import Game
from automata.psa import DFA, TableAutomaton
from planners.learning.learn_model import refit
from planners.learning.online.motives import unit_payoffs
from planners.learning.online.moves import Moves
from planners.learning.online.tracker import Tracker
from planners.learning.online.worlds import rounds_until_stale

_SHORTEST_SURVEY, _SURVEY_GROWTH = 150, 0.5
_SURVEY_LIMIT, _SURVEY_SHARE = 4.0, 0.15
"""Surveys take at most this many times ``rounds ** (2 / 3)``, and this share of the match."""
_RANDOM_SHARE = 0.5
"""Once there is a model, a survey follows its plan for the rest of the time, which costs less."""
_WORTH_A_CHECK = 5000
"""With this many rounds left, even a trusted model gets a short survey after each refit."""
_PLAN_LASTS = 20
_EFFORT_PER_ROUND, _MOST_EFFORT = 4e-4, 1.2
_SEARCHING_ROUNDS, _EARLY_GROWTH = 5000, 1.3
"""Until then refits are frequent. Later ones come as the match doubles, and only polish the model
unless a survey or a misfit has brought news."""


class Surveyor:
    """Alternates surveys of random play with refits, then follows the model.

    The rounds between refits grow geometrically, so that their cost is near linear in all. A
    model that was trusted for ``proof`` rounds and then cannot be mended sets `has_changed`.
    `observe` comes after `Moves.add`.
    """

    def __init__(self, game: Game, moves: Moves, proof: int, rng: np.random.Generator) -> None:
        self._game, self._moves, self._proof, self._rng = game, moves, proof, rng
        self.model: TableAutomaton | None = None
        self.has_changed = False
        self._tracker: Tracker | None = None
        self._is_surveyed, self._n_surveyed = bytearray(len(moves)), 0
        self._survey_ends = self._refit_due = len(moves) + _SHORTEST_SURVEY
        self._trusted_since = self._plan_due = self._suspect_until = 0
        self._action = self._choose()

    def act(self) -> int:
        return self._action

    def observe(self, ours: int, theirs: int) -> None:
        now = len(self._moves)
        self._is_surveyed.append(now <= self._survey_ends)
        self._n_surveyed += self._is_surveyed[-1]
        if self._tracker:
            self._tracker.observe(ours, theirs)
        if self._tracker and self._tracker.misfits and self._is_trusted:
            self._mend()
        elif now >= self._refit_due:
            self._refit(has_misfit=False)
        if self._tracker and now >= self._plan_due:
            horizon = self._moves.horizon
            self._tracker.plan(horizon, curiosity=min(horizon / now, 1))
            self._plan_due = now + min(_PLAN_LASTS + now // 100, rounds_until_stale(horizon))
        self._action = self._choose()

    @property
    def _is_trusted(self) -> bool:
        return bool(self.model and self.model.fit.trusted)

    def _choose(self) -> int:
        is_random = len(self._moves) < self._survey_ends and self._rng.random() < _RANDOM_SHARE
        if self._tracker and not is_random:
            return self._tracker.act()
        return int(self._rng.random() * self._game.n_ours)

    def _mend(self) -> None:
        """A wrong transition is put right by one refit. A new adversary is not."""
        now = len(self._moves)
        if now < self._suspect_until:
            self.has_changed = True
            return
        was_proven = now - self._trusted_since >= self._proof
        self._refit(has_misfit=True)
        if was_proven:
            self._suspect_until = self._survey_ends + self._proof
            self.has_changed = not self._is_trusted

    def _refit(self, has_misfit: bool) -> None:
        now, was_trusted = len(self._moves), self._is_trusted
        has_news = has_misfit or now <= max(self._survey_ends, _SEARCHING_ROUNDS)
        effort = min(_EFFORT_PER_ROUND * now, _MOST_EFFORT) * has_news
        # New states are best sought in the surveys, once the plan's one cycle swamps the record.
        surveyed = np.array(self._is_surveyed, bool) if now > 3 * self._n_surveyed else None
        moves = self._moves.arrays()
        self.model = refit(*moves, self._game, self.model, effort, self._rng, surveyed)
        self._tracker, self._plan_due = Tracker(self.model, unit_payoffs(self._game)), now
        if has_misfit or not was_trusted:
            self._trusted_since = now
        self._schedule(is_in_doubt=has_misfit or not self._is_trusted)

    def _schedule(self, is_in_doubt: bool) -> None:
        """Set when the survey that starts now ends, and when the next refit is due."""
        now = len(self._moves)
        rounds_left = self._moves.rounds_left or now
        length = now + rounds_left
        spare = min(_SURVEY_LIMIT * length ** (2 / 3), _SURVEY_SHARE * length) - self._n_surveyed
        self._survey_ends, self._refit_due = (
            now,
            int(now * (_EARLY_GROWTH if now < _SEARCHING_ROUNDS else 2)),
        )
        if spare < _SHORTEST_SURVEY:
            return
        if is_in_doubt:
            wanted = max(_SURVEY_GROWTH * self._n_surveyed, _SHORTEST_SURVEY)
            self._survey_ends = self._refit_due = now + int(min(wanted, spare))
        elif not isinstance(self.model, DFA) and rounds_left >= _WORTH_A_CHECK:
            # Coins can hide a state that the plan's own cycle would never show.
            self._survey_ends += _SHORTEST_SURVEY
