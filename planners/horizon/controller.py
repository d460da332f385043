"""The player of a plan whose nodes stand for beliefs."""

from typing import NamedTuple

from automata.types import FloatArray
from planners.horizon.backups import Stages
from planners.mdp.schedule import Schedule


class Controller(NamedTuple):
    """A plan for every round, and the means to find a way back into it."""

    schedule: Schedule[Stages]
    first: int
    vectors: FloatArray
    """``[node][state]``: what each node's plan is worth with many rounds left."""
    moves: FloatArray
    """``[state][ours][theirs][next]``"""
    start: FloatArray
    expects_noise: bool


class ControllerPlayer:
    """Follows the links of a plan. After a surprise it takes up the plan that suits its belief."""

    def __init__(self, controller: Controller) -> None:
        self._controller = controller
        self._rounds_left = controller.schedule.rounds
        self._belief = controller.start
        self.node = controller.first

    def act(self) -> int:
        stages, stage = self._controller.schedule.at(self._rounds_left)
        return stages.actions.item(stage, self.node)

    def observe(self, ours: int, theirs: int) -> None:
        schedule, _, vectors, moves, _, expects_noise = self._controller
        is_planned = expects_noise or ours == self.act()
        belief = self._belief @ moves[:, ours, theirs]
        if not belief.any():  # the model rules this move out, so learn nothing from it
            is_planned, belief = False, self._belief @ moves[:, ours].sum(axis=1)
        self._belief = belief / (belief.sum() or 1)
        stages, stage = schedule.at(self._rounds_left)
        edge = (self.node * moves.shape[1] + ours) * moves.shape[2] + theirs
        self.node = (
            stages.links.item(stage, edge) if is_planned else int((vectors @ belief).argmax())
        )
        self._rounds_left -= 1
