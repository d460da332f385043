"""Theorem 5.2: a PTA whose optimal payoff is a known function of a protocol's value."""

import functools
import math
from collections import Counter
from dataclasses import dataclass
from fractions import Fraction
from numbers import Rational, Real
from typing import Any, Literal, TypeVar

from automata.arguments import one_of, whole_number
from automata.errors import ArgumentError
from automata.exact import as_fraction
from automata.game import Game, as_game
from automata.pta import PTA
from automata.types import Number, Player
from hardness.construction import build_pta
from hardness.gadgets import Gadgets, gadgets_of
from hardness.merlin import MerlinPlayer, bit_played
from hardness.nodes import PASS, Chances
from hardness.protocol import MODES, ArthurMerlinGame, Strategy, read_share

MAX_PASSES = 10**6
_FLOAT_BITS = 60

Scalar = TypeVar("Scalar", float, Fraction)


@dataclass(frozen=True, eq=False, repr=False)
class Reduction:
    """A PTA, a horizon, and the exact link between its optimal payoff and a protocol's value.

    Payoffs are per round. A value is that of ``protocol.value(mode)``.
    """

    protocol: ArthurMerlinGame
    game: Game
    mode: str
    pta: PTA
    gadgets: Gadgets
    pass_rounds: int
    """The rounds of a pass before its rewards."""
    reward_rounds: int
    passes: int
    surplus: Fraction
    """What the rounds before the rewards earn in all, above ``gadgets.low`` each."""

    @property
    def rounds(self) -> int:
        """The horizon."""
        return self.passes * (self.pass_rounds + self.reward_rounds)

    @property
    def n_checks(self) -> int:
        """The number of checks, of which each pass deals one."""
        return len(self.protocol.nodes.roots)

    def optimal_payoff(self, value: Number | str) -> Fraction:
        """Return the most that any player earns against the PTA, if the protocol has this value."""
        return self._payoff(self._survival(read_share(value, "value")))

    def protocol_value(self, payoff: Number) -> Number:
        """Return the value at which `optimal_payoff` is ``payoff``, cut off at 0 and 1.

        It rises with the payoff, so a planner's bounds give bounds on the value. A Fraction gives
        an exact Fraction, unless with several passes the answer is irrational.
        """
        margin = 1e-9 * self.game.payoff_range
        least, most = self.game.payoffs.min() - margin, self.game.payoffs.max() + margin
        if not isinstance(payoff, Real) or not least <= float(payoff) <= most:
            raise ArgumentError(f"payoff must be one per round of this game, not {payoff!r:.40}")
        survival = self._survival_at(as_fraction(payoff), exact=isinstance(payoff, Rational))
        value = 1 - (1 - survival) * (self.n_checks if self.mode == "acceptance" else 1)
        return type(value)(min(max(value, 0), 1))

    @property
    def yes_threshold(self) -> Fraction:
        """The optimal payoff if Merlin can always make the verifier accept."""
        return self._payoff(Fraction(1))

    @property
    def no_threshold(self) -> Fraction:
        """The most that can be earned if the verifier accepts at most half of the time."""
        return self._payoff(1 - Fraction(1, 2 * self.n_checks))

    @property
    def gap(self) -> Fraction:
        """`yes_threshold` less `no_threshold`."""
        return self.yes_threshold - self.no_threshold

    @property
    def least_gap(self) -> Fraction:
        """How far below `yes_threshold` any value below 1 is sure to be, as for a false QBF."""
        return self.yes_threshold - self._payoff(1 - self.protocol.least_loss / self.n_checks)

    def player(self, strategy: Strategy | None = None) -> Player:
        """Return a fresh player that follows a strategy of Merlin's, by default his best.

        It fills in a circuit's gates and the claim by itself, and so earns `optimal_payoff` of
        the strategy's own value.
        """
        protocol, table = self.protocol, self.protocol.nodes
        if strategy is not None and not callable(strategy):
            raise ArgumentError(f"strategy must be a function of the bits, not {strategy!r:.40}")
        best = functools.cache(lambda: protocol.best_strategy(self.mode))

        def next_bit(sent: tuple[int, ...]) -> int:
            if len(sent) == len(protocol.local.chances):
                return all(table.follow(root, sent) == PASS for root in table.roots)
            return (strategy if strategy and len(sent) < len(protocol.chances) else best())(sent)

        chances = _bits_of_pass(protocol, self.mode)
        return MerlinPlayer(chances, self.gadgets, self.reward_rounds, next_bit)

    def merlin_strategy(self, plan: Any) -> Strategy:
        """Return the strategy that a plan follows in its first pass. It is best if the plan is.

        ``plan`` has ``player()``, or is itself a function that returns a fresh player.
        """
        new_player = getattr(plan, "player", plan)
        if not callable(new_player):
            raise ArgumentError(f"expected a plan or a function that makes players: {plan!r:.40}")
        return functools.partial(bit_played, new_player, self.protocol.chances, self.gadgets)

    def __repr__(self) -> str:
        return (
            f"Reduction({self.pta.n_states:,} states, rounds={self.rounds}, "
            f"yes={float(self.yes_threshold):.6g}, no={float(self.no_threshold):.6g})"
        )

    @property
    def _prize(self) -> Fraction:
        return self.reward_rounds * (self.gadgets.high - self.gadgets.low)

    def _survival(self, value: Fraction) -> Fraction:
        """Return the chance that a pass ends in the rewards."""
        return 1 - (1 - value) / self.n_checks if self.mode == "acceptance" else value

    def _payoff(self, survival: Scalar) -> Scalar:
        begun = self.passes if survival == 1 else (1 - survival**self.passes) / (1 - survival)
        return self.gadgets.low + (self.surplus + survival * self._prize) * begun / self.rounds

    def _survival_at(self, payoff: Fraction, exact: bool) -> Number:
        """Invert `_payoff`, which is a rising polynomial of degree ``passes``."""
        total = (payoff - self.gadgets.low) * self.rounds
        if self.passes == 1:
            survival = (total - self.surplus) / self._prize
            return survival if exact else float(survival)
        if exact:
            # A rational root's denominator, to the power of the degree, shows in the total's.
            scale = self.surplus.denominator * self._prize.denominator
            bits = int(self._prize * scale).bit_length() + 1
            bits += total.denominator.bit_length() // self.passes
            root = self._bisect(payoff, Fraction(1), 2 * bits + 2).limit_denominator(2**bits)
            if self._payoff(root) == payoff:
                return root
        return self._bisect(float(payoff), 1.0, _FLOAT_BITS)

    def _bisect(self, payoff: Scalar, step: Scalar, halvings: int) -> Scalar:
        survival = step * 0
        for _ in range(halvings):
            step /= 2
            if self._payoff(survival + step) <= payoff:
                survival += step
        return survival


def reduce_to_pta(
    protocol: ArthurMerlinGame,
    game: Game,
    reward_rounds: int | None = None,
    passes: int | Literal["auto"] = 1,
    *,
    mode: str = "acceptance",
) -> Reduction:
    """Return a PTA against which the optimal payoff reveals a protocol's value (Theorem 5.2).

    The PTA deals a hidden check, plays the protocol with us as Merlin, and pays ``reward_rounds``
    rounds of the game's largest payoff if the check passes. By default these fill half of the
    horizon, which for m checks gives a gap of 1/(4m) of what a reward round adds. With
    ``passes="auto"`` it repeats 4m times, for a gap of at least 1/8. ``"fraction"`` mode measures
    the share of checks that pass. Time and memory are linear in the size of the PTA, which is
    about bits times checks. A game in which one action always earns the maximum is refused.

    >>> from automata.game import CONTRACT
    >>> guess_the_coin = ArthurMerlinGame({1: "merlin", 2: 0.5}, [[1, 2], [-1, -2]])
    >>> reduction = reduce_to_pta(guess_the_coin, CONTRACT, reward_rounds=3)
    >>> reduction.rounds, reduction.optimal_payoff(guess_the_coin.value())
    (7, Fraction(15, 28))
    """
    if not isinstance(protocol, ArthurMerlinGame):
        raise ArgumentError(f"protocol must be an ArthurMerlinGame, not {protocol!r:.60}")
    game = as_game(game)
    gadgets = gadgets_of(game)
    senders = Counter(_bits_of_pass(protocol, one_of(mode, "mode", MODES)))
    if isinstance(passes, str) and passes == "auto":
        passes = 4 * len(protocol.nodes.roots)
    passes = whole_number(passes, "passes", 1, MAX_PASSES)

    spread = gadgets.high - gadgets.low
    pass_rounds = 1 + senders.total() + senders[None] * gadgets.refund_rounds
    surplus = spread + sum(
        count * (gadgets.reply(chance)[0] - gadgets.low)
        for chance, count in senders.items()
        if chance is not None
    )
    if reward_rounds is None:
        reward_rounds = max(pass_rounds, math.ceil(2 * abs(surplus) / spread) * (passes > 1))
    reward_rounds = whole_number(reward_rounds, "reward_rounds", 1, 10**12)
    if passes > 1 and surplus + reward_rounds * spread < 0:
        raise ArgumentError(
            f"with several passes, reward_rounds must be at least {-(surplus // spread)}: "
            "with fewer, it pays to fail on purpose"
        )
    reward_loop = reward_rounds if passes > 1 else None
    pta = build_pta(protocol, game, gadgets, mode == "acceptance", reward_loop)
    return Reduction(
        protocol, game, mode, pta, gadgets, pass_rounds, reward_rounds, passes, surplus
    )


def _bits_of_pass(protocol: ArthurMerlinGame, mode: str) -> Chances:
    """Return who sends each bit. In acceptance mode Merlin ends by claiming or conceding."""
    return (*protocol.local.chances, *[None] * (mode == "acceptance"))
