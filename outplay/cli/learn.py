"""``outplay learn``: find out what an adversary is, by playing it or from a recorded match."""

import dataclasses
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from automata.errors import ArgumentError, OutplayError
from outplay.cli.common import (
    DEFAULT_GAME,
    JsonOption,
    SeedOption,
    count,
    progress_bar,
    report,
    writing,
)

if TYPE_CHECKING:
    from automata.game import Game
    from automata.match import Match
    from automata.psa import TableAutomaton

DEFAULT_ROUNDS = 10_000

_RECORD_SUFFIXES = ".csv", ".tsv"
_SHOWN_STATES = 8
_SHOWN_MOVES = 24


@dataclasses.dataclass
class _Findings:
    """What is printed: ``fields`` for a program, and ``rows`` for a person."""

    fields: dict[str, Any] = dataclasses.field(default_factory=dict)
    rows: list[tuple[str, str]] = dataclasses.field(default_factory=list)
    match: "Match | None" = None
    model: "TableAutomaton | None" = None

    def add(self, name: str, text: str, **fields: Any) -> None:
        self.rows.append((name, text))
        self.fields |= fields


def learn(
    source: Annotated[
        str,
        typer.Argument(
            metavar="ADVERSARY",
            help="A file, a built-in name such as tit-for-tat, axelrod:NAME, "
            "or a recorded match as .csv.",
        ),
    ],
    game: Annotated[
        str | None,
        typer.Option(
            "--game",
            metavar="GAME",
            help="A name, a file or a matrix, as for solve. "
            "[default: the game whose actions a record names, or else prisoners-dilemma]",
        ),
    ] = None,
    rounds: Annotated[
        int | None,
        typer.Option(parser=count, metavar="N", help=f"Play N rounds. [default: {DEFAULT_ROUNDS}]"),
    ] = None,
    learner: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="model, sacrifice, elimination, winnow, threshold, linear, half-spaces or "
            "weights. [default: the one for the adversary's class]",
        ),
    ] = None,
    columns: Annotated[
        str | None,
        typer.Option(metavar="OURS,THEIRS", help="A record's columns, by heading or number."),
    ] = None,
    smallest: Annotated[
        bool, typer.Option("--smallest", help="Prove which DFA is smallest for a short record.")
    ] = False,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save the model as .json, .npz or .dot.")
    ] = None,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw the payoff as .svg, .png or .pdf.")
    ] = None,
    seed: SeedOption = 0,
    as_json: JsonOption = False,
) -> None:
    """Learn a hidden adversary in one match, and exploit it.

    The learner sees only the moves; its payoff is shown beside the optimum of someone who knows
    the adversary. Given a .csv file with one round a row, it learns from that match instead.
    """
    from outplay.files import save
    from outplay.lookup import find_game

    _check_outputs(out, plot)
    payoffs = None if game is None else find_game(game)
    if Path(source).suffix.lower() in _RECORD_SUFFIXES:
        if rounds is not None or learner:
            raise ArgumentError(f"{source} is a recorded match, so --rounds and --learner are moot")
        findings = _from_record(source, payoffs, columns, smallest, seed)
    elif columns or smallest:
        raise ArgumentError("--columns and --smallest are for a recorded match, a .csv file")
    else:
        rounds = DEFAULT_ROUNDS if rounds is None else rounds
        payoffs = payoffs or find_game(DEFAULT_GAME)
        findings = _by_playing(source, payoffs, rounds, learner, seed, needs_model=bool(out))
    if plot and not findings.match:
        raise ArgumentError("--plot draws payoffs, so this record needs --game")
    with writing():
        if out:
            save(findings.model, out, findings.match.game if findings.match else None)
        if plot and findings.match:
            from outplay.pictures.curves import draw_learning_curve

            draw_learning_curve(findings.match, plot, findings.fields.get("optimum"))
    report(as_json, findings.fields, (f"{name:<11}{text}" for name, text in findings.rows))


def _check_outputs(out: Path | None, plot: Path | None) -> None:
    """Refuse a bad name now, not after the match."""
    if out and out.suffix.lower() not in (".json", ".npz", ".dot", ".gv", ".pomdp"):
        raise ArgumentError(f"{out}: a model is saved as .json, .npz, .dot or .pomdp")
    if plot:
        from outplay.pictures.formats import picture_format

        picture_format(plot)
    for path in filter(None, (out, plot)):
        if not path.parent.is_dir():
            raise ArgumentError(f"{path}: there is no folder {path.parent}")


def _by_playing(
    source: str, game: "Game", rounds: int, name: str | None, seed: int, needs_model: bool
) -> _Findings:
    from automata.match import Match, play
    from automata.types import Adversary
    from outplay.lookup import find_adversary
    from planners.learning.choice import learner_for, learner_name

    adversary = find_adversary(source, game=game, rounds=rounds)
    if not isinstance(adversary, Adversary):
        raise ArgumentError(f"{source} holds {adversary!r}, not an adversary")
    name = name or learner_name(adversary, game)
    player: Any = learner_for(adversary, game, rounds, seed, name)
    if needs_model and name != "model":
        raise ArgumentError(f"the {name} learner builds no model for --out; use --learner model")
    with progress_bar("Playing") as progress:
        match = play(player, adversary, game, rounds, seed, progress=progress)
    findings = _Findings(match=match)
    findings.add("adversary", f"{source}, {adversary!r}")
    findings.add("learner", type(player).__name__, learner=name)
    late = Match(match.ours[rounds * 3 // 4 :], match.theirs[rounds * 3 // 4 :], game).payoff
    findings.add(
        "payoff",
        f"{match.payoff:.6g} per round over {rounds:,} rounds, and {late:.6g} in the last quarter",
        rounds=rounds,
        payoff=match.payoff,
        late_payoff=late,
    )
    _add_optimum(findings, adversary, game)
    findings.add("minimax", f"{game.minimax():.6g} against any adversary", minimax=game.minimax())
    if name == "model":
        _add_model(findings, player.model())
        _add_plan(findings, player.plan())
    return findings


def _add_optimum(findings: _Findings, adversary: Any, game: "Game") -> None:
    from planners.best_response import best_response

    try:
        with progress_bar("Finding the optimum") as progress:
            best = best_response(adversary, game, time_limit=10, progress=progress)
    except OutplayError as error:
        findings.add("optimum", f"unknown: {error}", optimum=None, optimum_upper=None)
        return
    lower, upper = float(best.lower), float(best.upper)
    text = f"{lower:.6g}" if f"{lower:.6g}" == f"{upper:.6g}" else f"{lower:.6g} to {upper:.6g}"
    text += " per round in the long run, if the adversary is known"
    if getattr(best.automaton, "inferred", False):
        text += " (by a model inferred from play)"
    findings.add("optimum", text, optimum=lower, optimum_upper=upper)


def _from_record(
    source: str, game: "Game | None", columns: str | None, smallest: bool, seed: int
) -> _Findings:
    from automata.files.csv_format import read_match
    from automata.game import GAMES
    from automata.match import Match
    from planners.best_response import best_response
    from planners.learning.learn_model import learn_model
    from planners.learning.smallest_dfa import smallest_dfa

    record = read_match(source, game, None if columns is None else columns.split(","))
    ours, theirs, game = record.ours, record.theirs, record.game
    is_named = record.our_actions or record.their_actions
    if not game and not is_named and max(ours.max(), theirs.max()) < 2:
        game = GAMES[DEFAULT_GAME]
    findings = _Findings(match=Match(ours, theirs, game) if game else None)
    whose = "ours in column {!r:.40} and theirs in {!r:.40}".format(*record.columns)
    findings.add(
        "match", f"{record.rounds:,} rounds, {whose}", rounds=record.rounds, columns=record.columns
    )
    if findings.match:
        payoff = findings.match.payoff
        findings.add("payoff", f"{payoff:.6g} per round in {game!r}", payoff=payoff)
    actions = game or record.blank_game()
    model: TableAutomaton
    if smallest:
        model = smallest_dfa(ours, theirs, game=actions)
    else:
        with progress_bar("Learning") as progress:
            model = learn_model(ours, theirs, seed, game=actions, progress=progress)
    _add_model(findings, model)
    if game:
        _add_plan(findings, best_response(model, game))
    else:
        findings.add("plan", "give --game for the best reply")
    return findings


def _add_model(findings: _Findings, model: "TableAutomaton") -> None:
    findings.model, fit = model, model.fit
    if fit is None:
        verdict = "no DFA with fewer states fits"
    elif fit.trusted:
        verdict = "trusted"
    else:
        verdict = "not trusted: the adversary may be more than this, and more rounds may show it"
    kind, trusted = type(model).__name__, fit and fit.trusted
    findings.add(
        "model", f"{model!r}, {verdict}", kind=kind, states=model.n_states, trusted=trusted
    )
    findings.fields |= {"transitions": model.transitions.tolist(), "bias": model.bias.tolist()}
    if model.n_states <= _SHOWN_STATES and model.transitions[0].size <= 4:
        findings.rows += [(f"  state {q}", _state(model, q)) for q in range(model.n_states)]
    if fit and (untried := int((~fit.tried).sum())):
        findings.add(
            "untried", f"{untried} of its transitions, whose targets are guesses", untried=untried
        )
    if fit and (score := fit.held_out):
        findings.add(
            "held out",
            f"{score.accuracy:.1%} of the last {score.rounds:,} moves predicted, at "
            f"{score.bits:.3f} bits a move; a single coin takes {score.coin_bits:.3f}",
            held_out=dataclasses.asdict(score),
        )


def _state(model: "TableAutomaton", state: int) -> str:
    import numpy as np

    from automata.names import label

    plays = ", ".join(
        label(model.their_actions, action) + f" {chance:.1%}" * bool(chance < 1)
        for action, chance in enumerate(model.bias[state])
        if chance
    )
    steps = (
        "/".join(map(label, (model.our_actions, model.their_actions), moves)) + f" -> {target}"
        for moves, target in np.ndenumerate(model.transitions[state])
    )
    return f"plays {plays}; after {', '.join(steps)}"


def _add_plan(findings: _Findings, plan: Any) -> None:
    from automata.names import label

    text = f"earns {float(plan.value):.6g} per round against the model"
    if plan.cycle and len(plan.cycle.prefix) + len(plan.cycle.cycle) <= _SHOWN_MOVES:
        prefix, cycle = (
            ", ".join(label(plan.game.our_actions, action) for action in actions)
            for actions in (plan.cycle.prefix, plan.cycle.cycle)
        )
        text += f": {prefix}, then repeat {cycle}" if prefix else f": repeat {cycle}"
    findings.add("plan", text, value=float(plan.value))
