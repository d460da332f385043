"""Learn a hidden automaton while playing against it, and exploit what has been learned."""

import numpy as np

from automata.arguments import random_generator, whole_number
from automata.errors import ArgumentError, LimitError
from automata.game import Game, as_game
from automata.psa import PSA, JointPSA, TableAutomaton
from automata.types import Seed, Table
from planners.learning.learn_model import MAX_ACTIONS, MAX_ROUNDS, refit
from planners.learning.online.motives import kindness_of_theirs, unit_payoffs
from planners.learning.online.moves import Moves
from planners.learning.online.prober import Prober
from planners.learning.online.surveyor import Surveyor
from planners.plan import Plan

_REVIEW_EVERY = 100
_MIDDLING_MATCH, _LONG_MATCH = 800, 4000
"""The rounds left that repay a survey: if small machines are failing, and if they are not."""
_PUZZLING = 30.0
"""A log-loss, in nats, that counts as failing: a small machine with no coins takes less."""
_CORNERED, _SCRAPS = 300, 0.12
"""After this many rounds, earning at most this share above the sure payoff counts as failing."""
_SAFE_TRIES = 8
"""An action that has been played this often can be played at random."""
_FIRST_PROOF = 300
"""The rounds for which a model must hold before its failure means a new adversary. It doubles."""
_MODEL_EFFORT = 1.0


class ModelLearner:
    """A player that learns the adversary's automaton in one match, with no reset, and exploits it.

    It starts with a posterior over small machines that allows for traps, and probes only when the
    rounds left make that worth the risk. In a long match it goes on to learn a machine of any
    size, plays the best cycle, and learns again if the adversary stops fitting. ``rounds`` is the
    match's length, if that is known.

    Its play depends on the seed and the moves alone, and its work is about linear in the rounds.
    It is a heuristic; for a learner with a guarantee, see `HomingLearner` (Theorem 5.1).

    >>> from automata.game import ROCK_PAPER_SCISSORS
    >>> from automata.match import play
    >>> from automata.psa import DFA
    >>> copycat = DFA([[0, 1, 2]] * 3, [0, 1, 2])
    >>> learner = ModelLearner(ROCK_PAPER_SCISSORS, rounds=200, seed=0)
    >>> play(learner, copycat, ROCK_PAPER_SCISSORS, 200).payoff > 0.9
    True
    >>> float(learner.plan().value)
    1.0
    """

    _player: Prober | Surveyor
    _model: TableAutomaton | None
    _review_due: int

    def __init__(self, game: Game | Table, rounds: int | None = None, seed: Seed = None) -> None:
        self.game = as_game(game)
        if max(self.game.payoffs.shape) > MAX_ACTIONS:
            raise LimitError(f"a model can be learned for at most {MAX_ACTIONS} actions a side")
        self.rounds = None if rounds is None else whole_number(rounds, "rounds", 1)
        # Streams of its own: neither a shared generator nor a call of `model` changes the play.
        play_seed, self._model_seed = random_generator(seed).integers(2**63, size=2).tolist()
        self._rng = np.random.default_rng(play_seed)
        self._proof = _FIRST_PROOF
        self._start(self.rounds)

    def act(self) -> int:
        """Choose this round's action."""
        return self._player.act()

    def observe(self, ours: int, theirs: int) -> None:
        """Take note of the moves that were really played, whether or not it chose ours."""
        k, m = self.game.payoffs.shape
        if ours not in range(k) or theirs not in range(m):
            raise ArgumentError(
                f"the moves are {ours!r} and {theirs!r}, "
                f"but the game has actions 0 to {k - 1} and 0 to {m - 1}"
            )
        ours, theirs = int(ours), int(theirs)
        if isinstance(self._player, Surveyor) and self._player.has_changed:
            self._proof *= 2
            self._start(self._moves.rounds_left)
        elif len(self._moves) == MAX_ROUNDS:  # no longer record can be fitted
            self._start(self._moves.rounds_left)
        self._moves.add(ours, theirs)
        self._model = None
        self._player.observe(ours, theirs)
        if isinstance(self._player, Prober) and len(self._moves) >= self._review_due:
            self._review_due += max(_REVIEW_EVERY, len(self._moves) // 10)
            if self._should_survey(self._player):
                self._player = Surveyor(self.game, self._moves, self._proof, self._rng)

    def model(self) -> TableAutomaton:
        """Return the automaton that best explains the match so far, as `learn_model` does.

        Its start is the state in round 1, or where the learner last began afresh.
        """
        if not self._moves:
            k, m = self.game.payoffs.shape
            return PSA(np.zeros((1, k), int), np.full((1, m), 1 / m))
        if self._model is None:
            previous = self._player.model if isinstance(self._player, Surveyor) else None
            moves = self._moves.arrays()
            self._model = refit(*moves, self.game, previous, _MODEL_EFFORT, self._model_seed)
        return self._model

    def plan(self) -> Plan:
        """Return the best long-run reply to `model`, from its start.

        The plan counts on no move that was never tried: it assumes that those spring a trap.
        """
        from planners.best_response import best_response

        return best_response(_with_trap(self.model(), self.game), self.game)

    def __repr__(self) -> str:
        return f"ModelLearner({self.game!r}, rounds={self.rounds})"

    def _start(self, rounds: int | None) -> None:
        self._moves = Moves(rounds)
        self._player = Prober(self.game, self._moves, self._rng)
        self._model = None
        self._review_due = _REVIEW_EVERY

    def _should_survey(self, prober: Prober) -> bool:
        """Random play is out if there is nothing to gain, or an untested peace to lose."""
        ours, theirs = self._moves.arrays()
        lately, payoffs = slice(len(ours) // 2, None), unit_payoffs(self.game)
        earned = payoffs[ours[lately], theirs[lately]].mean()
        is_at_peace = kindness_of_theirs(self.game)[theirs[lately]].mean() > 0.9
        is_tested = np.bincount(ours, minlength=self.game.n_ours).min() >= _SAFE_TRIES
        if earned > 0.995 or (is_at_peace and not is_tested):
            return False
        is_cornered = len(ours) >= _CORNERED and earned <= payoffs.min(axis=1).max() + _SCRAPS
        is_failing = not is_at_peace and (prober.surprise > _PUZZLING or is_cornered)
        return self._moves.horizon >= (_MIDDLING_MATCH if is_failing else _LONG_MATCH)


def _with_trap(model: TableAutomaton, game: Game) -> TableAutomaton:
    """Send each action that was never tried in a state to a new state, which always punishes."""
    if model.fit is None or model.fit.tried.all():
        return model
    trap = model.n_states
    table = np.where(model.fit.tried[:, :, None], model.joint_transitions, trap)
    punishment = np.arange(game.n_theirs) == kindness_of_theirs(game).argmin()
    return JointPSA(
        np.concatenate([table, np.full_like(table[:1], trap)]),
        np.vstack([model.bias, punishment]),
        model.start,
    )
