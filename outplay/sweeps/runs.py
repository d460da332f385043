"""One run of a sweep: everything that a worker needs, and the row that it returns."""

import time
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

from automata.errors import ArgumentError, OutplayError
from automata.game import Game
from automata.generators import random_automaton
from outplay.lookup import AXELROD_PREFIX, find_adversary
from outplay.matches import play
from planners.best_response import best_response
from planners.cycles.solve import optimal_cycle
from planners.horizon.plan import plan_horizon
from planners.learning.choice import LEARNERS, learner_for

SETTINGS = ("run", "adversary", "game", "role", "method", "rounds", "noise", "seed")
OUTCOMES = ("payoff", "lower", "upper", "regret", "error")

PLANNERS = ("best-response", "long-run", "cycle", "karp", "adaptive", "grid", "exact")
BUILT_IN_PLAYERS = ("best-response", "learner", *LEARNERS)


@dataclass(frozen=True)
class Side:
    """An adversary or player: a model that is at hand, a kind to generate, or just a name."""

    name: str
    model: Any = None
    generated: tuple[str, int] | None = None


@dataclass(frozen=True)
class Run:
    """A cell of the grid. It holds its models, so a worker needs none of the plan's files."""

    number: int
    adversary: Side
    game_name: str
    game: Game
    role: str
    method: Side
    rounds: int
    noise: float
    seed: int
    eps: float

    def settings(self) -> dict[str, Any]:
        """Return the columns that say which run this is."""
        values = self.number, self.adversary.name, self.game_name, self.role, self.method.name
        return dict(zip(SETTINGS, (*values, self.rounds, self.noise, self.seed), strict=True))

    def failed(self, reason: str) -> dict[str, Any]:
        """Return the row of a run that gave no result."""
        return self.settings() | {"error": reason}


def perform(run: Run) -> dict[str, Any]:
    """Return a run's row. Nothing in it but ``seconds`` depends on the clock or the worker."""
    try:
        adversary = _build(run.adversary, run)
        began = time.perf_counter()
        outcome = _plan(run, adversary) if run.role == "planner" else _play(run, adversary)
        outcome["seconds"] = time.perf_counter() - began
        if run.role == "player":
            outcome |= _beside_optimum(run, adversary, outcome["payoff"])
    except OutplayError as error:
        return run.failed(str(error))
    except Exception as error:  # one broken strategy must not lose the rest of the sweep
        return run.failed(f"{type(error).__name__}: {error}")
    return run.settings() | outcome


def _build(side: Side, run: Run) -> Any:
    if side.generated:
        return random_automaton(*side.generated, run.game, run.seed)
    if side.name.lower().startswith(AXELROD_PREFIX):
        rounds = None if run.method.name in ("long-run", "cycle", "karp") else run.rounds
        return _axelrod(side.name, run.game, run.noise, rounds)
    return side.model


@lru_cache(maxsize=8)  # inferring a model is slow, and the seeds of a cell come one after another
def _axelrod(name: str, game: Game, noise: float, rounds: int | None) -> Any:
    return find_adversary(name, game=game, noise=noise, rounds=rounds)


def _best_response(run: Run, adversary: Any, rounds: int | None) -> Any:
    return best_response(adversary, run.game, rounds, run.noise, eps=run.eps, time_limit=None)


def _plan(run: Run, adversary: Any) -> dict[str, float]:
    method: Any = run.method.name
    if method in ("best-response", "long-run"):
        plan = _best_response(run, adversary, None if method == "long-run" else run.rounds)
    elif method in ("cycle", "karp"):
        if run.noise:
            raise ArgumentError("no cycle is best under noise; use the planner long-run")
        plan = optimal_cycle(adversary, run.game, method="karp" if method == "karp" else "howard")
    else:
        solve = partial(plan_horizon, noise=run.noise, method=method, time_limit=None)
        plan = solve(adversary, run.game, run.rounds, run.eps)
    return {"payoff": float(plan.value), "lower": float(plan.lower), "upper": float(plan.upper)}


def _play(run: Run, adversary: Any) -> dict[str, float]:
    name = run.method.name
    if name == "best-response":
        player = _best_response(run, adversary, run.rounds).player()
    elif name in BUILT_IN_PLAYERS:
        chosen = None if name == "learner" else name
        player = learner_for(adversary, run.game, run.rounds, run.seed, chosen)
    else:
        player = _build(run.method, run)
    return {
        "payoff": play(player, adversary, run.game, run.rounds, run.seed, noise=run.noise).payoff
    }


def _beside_optimum(run: Run, adversary: Any, payoff: float) -> dict[str, float]:
    try:
        plan = _best_response(run, adversary, run.rounds)
    except OutplayError:  # the match stands, though this adversary's optimum is out of reach
        return {}
    lower, upper = float(plan.lower), float(plan.upper)
    return {"lower": lower, "upper": upper, "regret": round(lower - payoff, 12)}
