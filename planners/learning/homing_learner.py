"""The learner of Theorem 5.1: exact, with a guarantee, and far too slow for everyday use."""

import math
from fractions import Fraction

import numpy as np

from automata.arguments import probability, random_generator, whole_number
from automata.automaton import as_automaton
from automata.errors import ArgumentError, ModelError
from automata.game import Game, as_game
from automata.homing import homing_sequence
from automata.players import action_type
from automata.psa import PSA
from automata.types import Adversary, IntArray, Player, Progress, Seed
from planners.best_response import best_response
from planners.learning.bias_estimator import BiasEstimator, Signature, executions_needed
from planners.learning.signature_table import Word, learn_table
from planners.plan import Plan

MAX_STATES = 20
MAX_COVER_TIME = 200
_ROUNDS_AT_ONCE = 1 << 16


class _Unanswered(Exception):
    """The signatures of ``word`` have yet to be measured."""

    def __init__(self, word: Word) -> None:
        self.word = word


class HomingLearner:
    """A player that recovers a PSA exactly, with no reset, and then plays its optimal cycle.

    The adversary must have at most ``states`` states, at most that ``cover_time``, and biases
    that are multiples of ``grid``. Then, but for a chance of ``risk``, the model is right within
    `rounds_needed` rounds, which is polynomial in all of them (Theorem 5.1). Three states take
    billions of rounds, which `learn` plays in compiled code. Where the adversary is seen to break
    the assumptions, ModelError is raised.

    >>> from automata.game import CONTRACT
    >>> learner = HomingLearner(CONTRACT, states=2, cover_time=2, grid=0.5, seed=0)
    >>> model = learner.learn(PSA([[1, 0], [1, 0]], [0.0, 0.5]), seed=0)
    >>> sorted(model.bias[:, 1].tolist()), learner.plan().value
    ([0.0, 0.5], 0.25)
    >>> learner.rounds_played <= learner.rounds_needed
    True
    """

    def __init__(
        self,
        game: Game,
        states: int,
        cover_time: int,
        grid: float = 0.25,
        risk: float = 0.05,
        seed: Seed = None,
    ) -> None:
        self._game, self._rng = as_game(game), random_generator(seed)
        self._states = whole_number(states, "states", 1, MAX_STATES)
        self._cover_time = whole_number(cover_time, "cover_time", 0, MAX_COVER_TIME)
        grid, risk = probability(grid, "grid"), probability(risk, "risk")
        if grid < 1e-6 or not math.isclose(1 / grid, round(1 / grid), rel_tol=1e-3):
            raise ArgumentError(f"grid must be 1 over a whole number, such as 0.25, not {grid}")
        if risk < 1e-100:
            raise ArgumentError(f"risk must be above 0, not {risk}")
        self._steps = round(1 / grid)
        self._tour = self._random_word(self._cover_time * math.ceil(math.log2(3 * states / risk)))
        # Each homing sequence that is tried fills a table of prefixes, actions and suffixes.
        table_size = (len(self._tour) + 1) * (self._game.n_ours + 1) * self._states
        self._most_queries = self._states * (table_size + 1) + 1
        self._risk = risk / (3 * self._most_queries)
        # A walk of random length ends in any given state with a chance of 1 / (2 (C + 1)).
        self._walks = math.ceil(2 * (self._cover_time + 1) * math.log(states**2 / self._risk))

        self.rounds_played = 0
        """The rounds that it has spent on learning so far."""
        self._answers: dict[Word, set[Signature]] = {}
        self._unhomed: PSA | None = None
        self._model: PSA | None = None
        self._exploiter: Player | None = None
        self._replies: list[int] = []
        self._go_on()

    @property
    def rounds_needed(self) -> int:
        """The most rounds that learning can take. It is known before the first one."""
        states, growth = self._states, len(self._tour) + self._states + 1
        rounds = 0
        for attempt in range(1, states + 1):
            longest = self._walks * (self._cover_time + max(1 + attempt * growth, states**2))
            executions = executions_needed(longest, *self._estimator_settings)
            rounds += math.ceil(self._most_queries / states) * longest * executions
        return rounds

    def learn(
        self, adversary: Adversary, seed: Seed = None, *, progress: Progress | None = None
    ) -> PSA:
        """Play a match against an automaton until it is learned, and return the `model`.

        The rounds are the ones that `act` would choose, but no record of them is kept.
        """
        if self.rounds_played:
            raise ArgumentError("this learner has already begun a match; make a new one")
        opponent = as_automaton(adversary).for_game(self._game).player(seed)
        while self._model is None:
            word = self._estimator.word
            executions = min(max(_ROUNDS_AT_ONCE // len(word), 1), self._estimator.executions_left)
            self.rounds_played += executions * len(word)
            self._take(opponent.respond(np.tile(word, executions)))
            if progress:
                progress(1.0 if self._model else self.rounds_played / self.rounds_needed)
        return self._model

    def model(self) -> PSA:
        """Return the smallest PSA that plays alike. Its start is the state where learning ended."""
        if self._model is None:
            raise ArgumentError(f"there is no model yet, after {self.rounds_played:,} rounds")
        return self._model

    def plan(self) -> Plan:
        """Return the best reply to the `model`, which is what it plays from then on."""
        return best_response(self.model(), self._game)

    def act(self) -> int:
        if self._exploiter:
            return self._exploiter.act()
        return self._estimator.word.item(len(self._replies))

    def observe(self, ours: int, theirs: int) -> None:
        if self._exploiter:
            self._exploiter.observe(ours, theirs)
            return
        if ours != self.act():
            raise ArgumentError(
                "HomingLearner needs its moves to be played as chosen, without noise"
            )
        self.rounds_played += 1
        self._replies.append(theirs)
        if len(self._replies) == len(self._estimator.word):
            replies, self._replies = np.array(self._replies), []
            self._take(replies)

    @property
    def _estimator_settings(self) -> tuple[int, int, int, float]:
        return self._states, self._game.n_theirs, self._steps, self._risk

    def _random_word(self, length: int) -> Word:
        return tuple(self._rng.integers(self._game.n_ours, size=length).tolist())

    def _take(self, replies: IntArray) -> None:
        self._estimator.take(replies)
        if self._estimator.executions_left:
            return
        try:
            signature = self._estimator.signature()
            if self._unhomed:
                self._exploit(self._unhomed, self._asked, signature)
            else:
                length = len(self._asked)
                self._answers[self._asked] = {signature[end - length : end] for end in self._ends}
                self._go_on()
        except ModelError as error:
            raise ModelError(
                f"the adversary is no PSA of {self._states} states, cover time {self._cover_time} "
                f"and biases in steps of 1/{self._steps}: {error}"
            ) from None

    def _go_on(self) -> None:
        """Rebuild the table from the answers so far, up to the first word that has none."""
        try:
            table, coins = learn_table(self._answer, self._tour, self._game.n_ours, self._states)
        except _Unanswered as missing:
            # Random walks between copies of the word start it from every state.
            lengths = self._rng.integers(self._cover_time + 1, size=self._walks).tolist()
            self._ask(missing.word, [self._random_word(length) for length in lengths])
            return
        bias = [
            [Fraction(steps, self._steps) for steps in (self._steps - sum(coin), *coin)]
            for coin in coins
        ]
        game = self._game
        self._unhomed = PSA(
            table, bias, our_actions=game.our_actions, their_actions=game.their_actions
        )
        self._ask(homing_sequence(self._unhomed) or (0,), [()])

    def _answer(self, word: Word) -> set[Signature]:
        if word not in self._answers:
            raise _Unanswered(word)
        return self._answers[word]

    def _ask(self, word: Word, walks: list[Word]) -> None:
        self._asked, self._ends = word, np.cumsum([len(walk) + len(word) for walk in walks])
        actions = [action for walk in walks for action in walk + word]
        self._estimator = BiasEstimator(
            np.array(actions, action_type(self._game.n_ours)), *self._estimator_settings
        )

    def _exploit(self, model: PSA, homing: Word, signature: Signature) -> None:
        """Find where a homing sequence with this signature has ended, and plan from there."""
        coins = np.rint(model.bias[:, 1:] * self._steps)
        states = np.arange(model.n_states)
        for action, coin in zip(homing, signature, strict=True):
            states = model.transitions[states[(coins[states] == coin).all(axis=1)], action]
        if not len(states):
            raise ModelError("it does not follow the model that was learned")
        self._model = model.replace(start=int(states[0]))
        self._exploiter = self.plan().player()
