"""Translate between Merlin's strategies and players of the repeated game."""

from collections.abc import Callable, Sequence

from automata.errors import ArgumentError
from automata.types import Player
from hardness.gadgets import Gadgets
from hardness.nodes import Chances
from hardness.protocol import Strategy, read_bit


class MerlinPlayer:
    """Sends a strategy's bits in Merlin's rounds, and plays a best reply in all the others.

    ``chances`` and ``strategy`` cover every bit of a pass, the claim too.
    """

    def __init__(
        self, chances: Chances, gadgets: Gadgets, reward_rounds: int, strategy: Strategy
    ) -> None:
        self._chances, self._gadgets = chances, gadgets
        self._reward_rounds = reward_rounds
        self._strategy = strategy
        self._sent: list[int] = []
        self._idle_rounds = 1  # the deal, refunds and rewards, in which no bit is sent
        self._rewards_are_due = False
        self._has_lost = False

    def act(self) -> int:
        if self._idle_rounds or self._has_lost or not self._chances:
            return self._gadgets.best_action
        chance = self._chances[len(self._sent)]
        if chance is None:
            return read_bit(self._strategy(tuple(self._sent)))
        return self._gadgets.reply(chance)[1]

    def observe(self, ours: int, theirs: int) -> None:
        if self._idle_rounds or not self._chances:
            if self._rewards_are_due and self._idle_rounds <= self._reward_rounds + 1:
                self._has_lost |= theirs != self._gadgets.good
            self._idle_rounds -= 1
            return
        is_merlins = self._chances[len(self._sent)] is None
        self._sent.append(ours if is_merlins else theirs)
        self._idle_rounds = self._gadgets.refund_rounds * is_merlins
        self._rewards_are_due = len(self._sent) == len(self._chances)
        if self._rewards_are_due:
            self._idle_rounds += self._reward_rounds + 1
            self._sent = []


def bit_played(
    new_player: Callable[[], Player], chances: Chances, gadgets: Gadgets, sent: Sequence[int]
) -> int:
    """Return the bit that a fresh player sends after a first pass that began with ``sent``.

    Where the adversary's move says nothing of the protocol, the player is shown the likelier one.
    """
    if len(sent) >= len(chances) or chances[len(sent)] is not None:
        raise ArgumentError(f"it is not Merlin's turn after {len(sent)} bits")
    player = new_player()
    player.observe(player.act(), round(gadgets.good))
    for bit, chance in zip(map(read_bit, sent), chances, strict=False):
        action = player.act()
        if chance is not None:
            player.observe(action, bit)
            continue
        player.observe(bit, round(gadgets.bad))
        for _ in range(gadgets.refund_rounds):
            player.observe(player.act(), round(gadgets.bias_after(bit)))
    return read_bit(player.act())
