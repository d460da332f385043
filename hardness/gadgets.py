"""The three coins that the reduction builds from a 2 x 2 game."""

import math
from dataclasses import dataclass
from fractions import Fraction
from itertools import product

from automata.errors import ModelError
from automata.game import Game
from automata.names import label


@dataclass(frozen=True)
class Gadgets:
    """Biases, each the chance that the adversary plays 1, and what they pay us.

    Against ``good`` we earn ``high``, and against ``bad`` we earn ``low``; ``best_action`` is a
    best reply to both. If the other action earns less against ``bad``, then ``refund_rounds``
    rounds of ``refund`` pay back the difference, so that Merlin's bits cost the same either way.
    """

    payoffs: tuple[tuple[Fraction, ...], ...]
    best_action: int
    good: Fraction
    bad: Fraction
    refund: Fraction
    refund_rounds: int
    high: Fraction
    low: Fraction

    def reply(self, bias: Fraction) -> tuple[Fraction, int]:
        """Return the most that we can earn against a bias, and an action that earns it."""
        return max((a + bias * (b - a), ours) for ours, (a, b) in enumerate(self.payoffs))

    def bias_after(self, bit: int) -> Fraction:
        """Return the bias of the refund rounds that follow a bit of Merlin's."""
        return self.bad if bit == self.best_action else self.refund


def gadgets_of(game: Game) -> Gadgets:
    """Return the gadgets of a game, or raise ModelError with the reason that it has none."""
    if game.payoffs.shape != (2, 2):
        raise ModelError(f"the reduction needs a 2 x 2 game, not {game.n_ours} x {game.n_theirs}")
    pay = tuple(map(tuple, game.exact_payoffs.tolist()))
    cells = product((0, 1), repeat=2)
    ours, theirs = max(cells, key=lambda cell: (pay[cell[0]][cell[1]], sum(pay[cell[0]])))
    high, beside = pay[ours][theirs], pay[ours][1 - theirs]
    if beside == high:
        raise ModelError(
            f"this game is easy: action {label(game.our_actions, ours)} always earns the maximum, "
            f"{float(high):g}, so the optimum is that constant and nothing is hard"
        )
    # What our other action loses against their good move, and gains against their other move.
    loss = high - pay[1 - ours][theirs]
    gain = pay[1 - ours][1 - theirs] - beside
    stinginess = loss / (loss + gain) if gain > 0 else Fraction(1)
    spread = stinginess * (high - beside)
    refund_rounds = max(math.ceil(-gain / spread), 0)
    refund = 1 + gain / (refund_rounds * spread) if refund_rounds else stinginess
    good, bad, refund = (abs(theirs - share) for share in (Fraction(0), stinginess, refund))
    return Gadgets(pay, ours, good, bad, refund, refund_rounds, high, high - spread)
