"""What a planner returns: bounds on the best payoff, and a player that earns the lower one."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from automata.display import Pictured
from automata.game import Game
from automata.types import IntArray, Number, Player

MAX_PLANNED_ROUNDS = 10**12


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Plan(Pictured):
    """A reply to an adversary. Payoffs are expectations per round unless the name says total."""

    lower: Number
    """What `player` earns at least."""
    upper: Number
    """What no player can beat. It equals `lower` when the problem was solved exactly."""
    rounds: int | None
    """The length of the match, or None for the long run."""
    method: str
    automaton: Any
    """The adversary, with its actions numbered as in `game`."""
    game: Game | None
    """None for a POMDP, which carries its own rewards."""
    new_player: Callable[[], Player]
    noise: float = 0.0
    converged: bool = True
    """False if the planner stopped before the bounds were as close as asked. They still hold."""
    cycle: Any = None
    """The result of `optimal_cycle`, if the plan is to reach a cycle and repeat it."""
    policy: IntArray | None = None
    """Our action in each of the automaton's states in round 1, if the state can be seen."""
    find_adversary_payoff: Callable[[], Number] | None = None

    @property
    def value(self) -> Number:
        """What `player` is sure to earn on average: the optimum, or else `lower`."""
        return self.lower

    @property
    def total_lower(self) -> Number | None:
        """`lower` summed over the match; None in the long run."""
        return None if self.rounds is None else self.lower * self.rounds

    @property
    def total_upper(self) -> Number | None:
        """`upper` summed over the match; None in the long run."""
        return None if self.rounds is None else self.upper * self.rounds

    @cached_property
    def adversary_payoff(self) -> Number | None:
        """What the adversary earns against `player`, if the game gives its payoffs."""
        if self.game is None or self.game.adversary_payoffs is None:
            return None
        return self.find_adversary_payoff() if self.find_adversary_payoff else None

    def player(self) -> Player:
        """Return a fresh player. It follows the moves it is shown, whether or not it chose them."""
        return self.new_player()

    def __repr__(self) -> str:
        if self.lower == self.upper:
            parts = [f"value={float(self.lower):.6g}"]
        else:
            parts = [f"lower={float(self.lower):.6g}", f"upper={float(self.upper):.6g}"]
        if self.rounds is not None:
            parts.append(f"rounds={self.rounds}")
        if not self.converged:
            parts.append("converged=False")
        return f"Plan({', '.join(parts)}, method={self.method!r})"
