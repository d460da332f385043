"""The player for long matches: it explores until it trusts a model, and then exploits it."""

import numpy as np

from automata.game import Game
from automata.psa import TableAutomaton
from planners.learning.learn_model import refit
from planners.learning.online.motives import unit_payoffs
from planners.learning.online.moves import Moves
from planners.learning.online.tracker import Tracker
from planners.learning.online.worlds import rounds_until_stale

_SHORTEST_SURVEY, _SURVEY_GROWTH = 150, 0.5
_SURVEY_LIMIT = 4.0
"""At most this many times ``rounds ** (2 / 3)`` of a match go to surveys."""
_UNIFORM_ROUNDS, _LATER_RANDOM_SHARE = 500, 0.5
"""Surveys start uniform. Later they follow the plan half of the time, which costs less."""
_EFFORT_PER_ROUND, _MOST_EFFORT = 4e-4, 1.5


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
        was_surveying = now <= self._survey_ends
        self._is_surveyed.append(was_surveying)
        self._n_surveyed += was_surveying
        if self._tracker:
            self._tracker.observe(ours, theirs)
        if self._tracker and self._tracker.misfits and self._is_trusted:
            self._mend()
        elif now >= self._refit_due:
            self._refit(has_misfit=False)
        if self._tracker and now >= self._plan_due:
            horizon = self._moves.horizon
            self._tracker.plan(horizon, curiosity=min(horizon / now, 1))
            self._plan_due = now + min(
                20 + (now - self._survey_ends) // 30 * (not was_surveying),
                rounds_until_stale(horizon),
            )
        self._action = self._choose()

    @property
    def _is_trusted(self) -> bool:
        return bool(self.model and self.model.fit.trusted)

    def _choose(self) -> int:
        is_random = len(self._moves) < self._survey_ends and (
            self._n_surveyed < _UNIFORM_ROUNDS or self._rng.random() < _LATER_RANDOM_SHARE
        )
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
        has_news = has_misfit or now <= self._survey_ends
        effort = min(_EFFORT_PER_ROUND * self._n_surveyed, _MOST_EFFORT) * has_news
        # New states are best sought in the surveys, once the plan's one cycle swamps the record.
        surveyed = np.array(self._is_surveyed, bool) if now > 3 * self._n_surveyed else None
        moves = self._moves.arrays()
        self.model = refit(*moves, self._game, self.model, effort, self._rng, surveyed)
        self._tracker, self._plan_due = Tracker(self.model, unit_payoffs(self._game)), now

        survey = 0
        if has_misfit or not self._is_trusted:
            left = _SURVEY_LIMIT * (now + self._moves.horizon) ** (2 / 3) - self._n_surveyed
            survey = int(min(max(_SURVEY_GROWTH * self._n_surveyed, _SHORTEST_SURVEY), left))
            survey *= survey >= _SHORTEST_SURVEY
        self._survey_ends, self._refit_due = now + survey, now + (survey or now)
        if has_misfit or not was_trusted:
            self._trusted_since = now
