"""Point-based backups. A vector is what one plan earns from each state, so it bounds from below."""

from typing import NamedTuple

import numpy as np

from automata.jit import unsigned
from automata.players import action_type
from automata.types import Array, FloatArray, IntArray
from planners.horizon.kernels import dot, mesh_kernel, prepared
from planners.horizon.mesh import Mesh
from planners.mdp.sweeps import for_kernel, rows_for_kernel

NO_REWARDS = -1
"""A side that earns nothing, by which to see where a plan leads."""
_OFFERS = 3
"""How many points of its mixture an edge tries in a stage, when there are stages to take turns."""
_SCANNED_NODES = 8


class Stages(NamedTuple):
    """The plans of some stages, the last round of the match first. A node is a mesh point."""

    actions: IntArray
    """``[stage][node]``"""
    links: IntArray
    """``[stage][node * n_branches + branch]``: the node whose plan takes over."""


class Backups:
    """Backs up vectors, ``[node][state]``, at the points that a mesh has now."""

    def __init__(self, mesh: Mesh, scan: bool = False, stride: int = 1) -> None:
        model = self.model = mesh.model
        self.n_nodes = len(mesh)
        self.excess = np.zeros(len(mesh.chances))
        """For each edge, what its mixture is worth beyond its own belief, summed over stages."""
        self._flips = np.eye(model.n_actions) if model.flips is None else model.flips
        self._moves = rows_for_kernel(model.moves)
        self._rewards = [
            for_kernel(side, np.float64) for side in (*model.rewards, 0 * model.rewards[0])
        ]
        self._mesh = mesh.points, mesh.successors, mesh.chances, mesh.supports, mesh.weights
        self._earnings = mesh.points @ model.rewards[0]
        self._scan = scan or len(mesh) <= _SCANNED_NODES
        self._stride = stride
        self._links = mesh.links
        self._evaluation_steps = len(mesh) * len(model.moves.targets) / model.n_actions
        offers = len(mesh) if self._scan else _OFFERS + 3
        self._choice_steps = mesh.successors.size * offers
        self.search_steps = self._evaluation_steps + self._choice_steps

    def search(
        self, vectors: FloatArray, count: int, weight: float = 1.0
    ) -> tuple[FloatArray, Stages]:
        """Choose the best plan at each point for ``count`` more stages, each of ``weight``."""
        stages = Stages(
            np.empty((count, self.n_nodes), action_type(self.model.n_actions)),
            np.empty((count, len(self._links)), np.int32),
        )
        return self._run(vectors, stages, np.zeros((0, 0), bool), 0, weight), stages

    def evaluate(self, vectors: FloatArray, stages: Stages, live: Array, side: int) -> FloatArray:
        """Return what given plans earn before ``vectors``, at the nodes in ``live[stage]``."""
        return self._run(vectors, stages, live, side, 0.0)

    def live_nodes(self, stages: Stages, entries: Array) -> tuple[Array, IntArray]:
        """Return who can be reached when the stages repeat from ``entries``.

        That is a table ``[stage][node]``, and the nodes that one repeat hands on to the next.
        """
        live = np.zeros((len(stages.actions) + 1, self.n_nodes), bool)
        live[-1] = entries
        prepared(_spread, stages.links.size)(*stages, self._flips, live)
        return live[1:], np.flatnonzero(live[0])

    def _run(
        self, vectors: FloatArray, stages: Stages, live: Array, side: int, weight: float
    ) -> FloatArray:
        n, count = self.model.n_states, len(stages.actions)
        offers = 0 if self._scan else min(n, max(_OFFERS, 2 * n // max(count, 1)))
        buffers = vectors.copy(), np.zeros(vectors.shape)
        scratch = np.empty(self.n_nodes), np.empty(self.model.n_actions)
        choices = 0 if len(live) else min(count, 4 + count // self._stride)
        steps = count * self._evaluation_steps + choices * self._choice_steps
        prepared(_run_stages, steps)(
            *self._mesh, self._earnings, offers, self._stride, self._links, weight, self.excess,
            *scratch, *self._moves, self._rewards[side], self._flips, *stages, *buffers, live,
        )  # fmt: skip
        return buffers[count % 2]


@mesh_kernel
def _run_stages(
    points: Array,
    successors: Array,
    chances: Array,
    supports: Array,
    weights: Array,
    earnings: Array,
    offers: int,
    stride: int,
    last_links: Array,
    weight: float,
    excess: Array,
    heights: Array,
    worth: Array,
    offsets: Array,
    targets: Array,
    probabilities: Array,
    rewards: Array,
    flips: Array,
    actions: Array,
    links: Array,
    old: Array,
    new: Array,
    live: Array,
) -> None:
    """``old[node]`` is exactly what the node's plan earns over the stages so far.

    With no ``live`` table, each stage's plans are chosen first. An edge then links to the best
    of its last link, a random node and ``offers`` points of its mixture; or, if that is 0, of all.
    A choice stands for a ``span`` of stages, which grows to ``stride`` as the plans settle.
    """
    n_nodes, n = points.shape
    n_actions = len(flips)
    n_signals = len(chances) // (n_nodes * n_actions)
    seed, next_choice, span, first_turn = len(actions), 0, 0, 0
    for stage in range(len(actions)):
        n_choosing = 0
        if not len(live) and stage == next_choice:
            n_choosing, span = n_nodes, min(1 + stage // 2, stride, len(actions) - stage)
            next_choice += span
        elif not len(live):
            for node in range(n_nodes):
                actions[stage, node] = actions[stage - 1, node]
            for edge in range(len(chances)):
                links[stage, edge] = links[stage - 1, edge]
        for node in range(n_choosing):
            heights[node] = dot(points, node, old, node)
        first_turn = (first_turn + offers) % n if n_choosing else first_turn
        for node in range(n_choosing):
            for action in range(n_actions):
                worth[action] = earnings[node, action]
                first = (node * n_actions + action) * n_signals
                for edge in range(first, first + n_signals):
                    best, link, turn = -1e300, 0, first_turn
                    for offer in range(offers + 2 if offers else n_nodes):
                        if offer < offers:
                            turn = turn + 1 if turn + 1 < n else 0
                            other = supports[unsigned(edge), unsigned(turn)]
                        elif offers:
                            seed = (seed * 1103515245 + 12345) & 0x7FFFFFFF
                            other = last_links[edge] if offer == offers else seed * n_nodes >> 31
                        else:
                            other = offer
                        value = dot(successors, edge, old, other)
                        link = other if value > best else link
                        best = value if value > best else best
                    links[stage, edge] = last_links[edge] = link
                    worth[action] += chances[edge] * best
                    for place in range(n):
                        point = unsigned(supports[unsigned(edge), place])
                        best -= weights[unsigned(edge), place] * heights[point]
                    excess[edge] -= span * weight * best
            best = -1e300
            for action in range(n_actions):
                total = 0.0
                for played in range(n_actions):
                    total += flips[action, played] * worth[played]
                if total > best:
                    best, actions[stage, node] = total, action

        for node in range(n_nodes):
            for state in range(n):
                new[node, state] = 0.0
            for played in range(n_actions if not len(live) or live[stage, node] else 0):
                chance = flips[actions[stage, node], played]
                for signal in range(n_signals if chance > 0 else 0):
                    after = unsigned(links[stage, (node * n_actions + played) * n_signals + signal])
                    for state in range(n):
                        row = state * n_actions + played
                        total = 0.0 if signal else rewards[unsigned(row)]
                        row = row * n_signals + signal
                        start, stop = offsets[unsigned(row)], offsets[unsigned(row + 1)]
                        for entry in range(unsigned(start), unsigned(stop)):
                            total += probabilities[entry] * old[after, unsigned(targets[entry])]
                        new[node, state] += chance * total
        old, new = new, old


@mesh_kernel
def _spread(actions: Array, links: Array, flips: Array, live: Array) -> None:
    """Mark in ``live[stage]`` whatever ``live[stage + 1]`` links to; ``live[0]`` starts over."""
    n_stages, n_nodes = actions.shape
    n_branches = links.shape[1] // n_nodes
    has_grown = True
    while has_grown:
        for stage in range(n_stages - 1, -1, -1):
            for node in range(n_nodes):
                for branch in range(n_branches if live[stage + 1, node] else 0):
                    if flips[actions[stage, node], branch * len(flips) // n_branches] > 0:
                        live[stage, links[stage, node * n_branches + branch]] = True
        has_grown = False
        for node in range(n_nodes):
            if live[0, node] and not live[n_stages, node]:
                live[n_stages, node] = has_grown = True
