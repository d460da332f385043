"""Read a sweep's TOML plan into its grid of runs."""

import hashlib
import itertools
import math
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec

from automata.arguments import one_of, probability, whole_number
from automata.errors import FileError, LimitError
from automata.files.disk import PathLike, naming, read_text
from automata.files.documents import document_of, encode
from automata.game import Game
from automata.generators import KINDS
from automata.types import Adversary
from outplay.lookup import AXELROD_PREFIX, find_adversary, find_game
from outplay.sweeps.runs import BUILT_IN_PLAYERS, PLANNERS, Run, Side

MAX_RUNS = 10**6


Item = TypeVar("Item")
_Some = Annotated[tuple[Item, ...], msgspec.Meta(min_length=1)]


class _Generated(msgspec.Struct, forbid_unknown_fields=True):
    kind: str
    states: int | _Some[int]


class _Plan(msgspec.Struct):
    adversaries: _Some[str | _Generated]
    games: _Some[str | list[Any]] = ("prisoners-dilemma",)
    players: tuple[str, ...] = ()
    planners: tuple[str, ...] = ()
    rounds: _Some[int] = (1000,)
    noise: _Some[float] = (0.0,)
    seeds: int | _Some[int] = 1
    eps: Annotated[float, msgspec.Meta(gt=0)] = 1e-3


_LISTS = ("adversaries", "games", "players", "planners", "rounds", "noise")


@dataclass(frozen=True)
class Grid:
    """Every combination of a plan's settings."""

    adversaries: list[Side]
    games: list[tuple[str, Game]]
    methods: list[tuple[str, Side]]
    rounds: list[int]
    noise: list[float]
    seeds: Sequence[int]
    eps: float

    @property
    def _axes(self) -> tuple[Sequence[Any], ...]:
        return self.adversaries, self.games, self.methods, self.rounds, self.noise, self.seeds

    @property
    def size(self) -> int:
        """The number of runs."""
        return math.prod(map(len, self._axes))

    def __iter__(self) -> Iterator[Run]:
        for number, cell in enumerate(itertools.product(*self._axes)):
            adversary, (game_name, game), (role, method), rounds, noise, seed = cell
            yield Run(
                number, adversary, game_name, game, role, method, rounds, noise, seed, self.eps
            )

    def fingerprint(self) -> str:
        """Return a name that changes with any setting or model, but not with comments or layout."""
        sides = [*self.adversaries, *(side for _, side in self.methods)]
        contents = (
            [(side.name, side.model and document_of(side.model)) for side in sides],
            [(name, document_of(game)) for name, game in self.games],
            [role for role, _ in self.methods],
            (self.rounds, self.noise, list(self.seeds), self.eps),
        )
        # The letter keeps a spreadsheet from reading it as a number.
        return "p" + hashlib.sha256(encode(contents)).hexdigest()[:11]


def read_grid(path: PathLike) -> Grid:
    """Read and check a plan, and load the files that it names, relative to its own folder."""
    folder = Path(path).parent
    with naming(path):
        plan = _parse(read_text(path))
        methods = [("player", _player(name, folder)) for name in plan.players]
        methods += [
            ("planner", Side(one_of(name, "a planner", PLANNERS))) for name in plan.planners
        ]
        if not methods:
            raise FileError('give "players", "planners" or both')
        grid = Grid(
            [side for entry in plan.adversaries for side in _adversaries(entry, folder)],
            [_game(entry, folder) for entry in plan.games],
            methods,
            [whole_number(rounds, "rounds", 1) for rounds in plan.rounds],
            [probability(noise, "noise") for noise in plan.noise],
            range(whole_number(plan.seeds, "seeds", 1, MAX_RUNS))
            if isinstance(plan.seeds, int)
            else [whole_number(seed, "a seed") for seed in plan.seeds],
            plan.eps,
        )
        if grid.size > MAX_RUNS:
            raise LimitError(f"that is {grid.size:,} runs, above the limit of {MAX_RUNS:,}")
        return grid


def _parse(text: str) -> _Plan:
    try:
        table = tomllib.loads(text)
        if unknown := table.keys() - set(_Plan.__struct_fields__):
            settings = ", ".join(_Plan.__struct_fields__)
            raise FileError(f"there is no setting {min(unknown)!r:.40}; there are {settings}")
        for field in _LISTS:
            if not isinstance(table.get(field, []), list):
                table[field] = [table[field]]
        return msgspec.convert(table, _Plan, strict=False)
    except RecursionError:
        raise LimitError("the TOML is nested hundreds deep; no plan needs more than 3") from None
    except (ValueError, msgspec.ValidationError) as error:
        raise FileError(str(error).replace("$.", "")) from None


def _adversaries(entry: str | _Generated, folder: Path) -> list[Side]:
    if isinstance(entry, str):
        return [_named(entry, folder)]
    kind = one_of(entry.kind, "kind", KINDS)
    sizes = [entry.states] if isinstance(entry.states, int) else entry.states
    return [Side(f"{kind}-{n}", generated=(kind, whole_number(n, "states", 1))) for n in sizes]


def _player(name: str, folder: Path) -> Side:
    return Side(name) if name in BUILT_IN_PLAYERS else _named(name, folder, BUILT_IN_PLAYERS)


def _named(name: str, folder: Path, other_names: Sequence[str] = ()) -> Side:
    model = find_adversary(name, folder, other_names=other_names)
    if not isinstance(model, Adversary):
        raise FileError(f"{name} holds {model!r:.60}, not a strategy")
    # An Axelrod strategy depends on the game and the length, so each run looks it up again.
    return Side(name, None if name.lower().startswith(AXELROD_PREFIX) else model)


def _game(entry: str | list[Any], folder: Path) -> tuple[str, Game]:
    if isinstance(entry, str):
        return entry, find_game(entry, folder)
    return str(entry), Game(entry)
