"""``outplay draw``: a picture of an adversary with the best reply to it."""

from pathlib import Path
from typing import Annotated

import typer

from outplay.cli.common import DEFAULT_GAME, AdversaryArgument, JsonOption, report, writing


def draw(
    adversary: AdversaryArgument,
    out: Annotated[
        Path, typer.Option("--out", "-o", metavar="FILE", help="The picture: .svg, .png or .pdf.")
    ],
    game: Annotated[
        str | None,
        typer.Option(
            metavar="GAME",
            help="A name, a file or our payoffs, as for solve. "
            "[default: prisoners-dilemma, if each side has two actions]",
        ),
    ] = None,
    noise: Annotated[
        float, typer.Option(min=0, max=1, help="The chance that each move is flipped.")
    ] = 0.0,
    plan: Annotated[bool, typer.Option(help="Mark the best reply and the traps.")] = True,
    title: Annotated[str | None, typer.Option(help="A heading for the caption.")] = None,
    max_states: Annotated[int, typer.Option(help="Show at most this many states.")] = 60,
    as_json: JsonOption = False,
) -> None:
    """Draw an adversary, with the best long-run reply in green and its traps in red.

    A trap is a state from which the best payoff is lower for good. Of a large automaton the
    picture shows the reply and its neighbours.

    Example: outplay draw tit-for-two-tats --out reply.svg
    """
    from automata.automaton import as_automaton
    from automata.files.disk import replacing
    from automata.psa import TableAutomaton
    from outplay.lookup import find_adversary, find_game
    from outplay.pictures import automaton as pictures
    from outplay.pictures.formats import picture_format
    from planners.best_response import best_response

    kind = picture_format(out)
    payoffs = find_game(game or DEFAULT_GAME)
    automaton = as_automaton(find_adversary(adversary, game=payoffs, noise=noise))
    if game is not None:
        automaton = automaton.for_game(payoffs)
    fits = (automaton.n_ours, automaton.n_theirs) == payoffs.payoffs.shape
    reply = None
    if plan and fits and isinstance(automaton, TableAutomaton):
        reply = best_response(automaton, payoffs, noise=noise)
    picture = pictures.draw(reply or automaton, title=title, max_states=max_states)
    contents = picture.render(kind)  # outside writing(), where Ctrl-C would wait for Graphviz
    with writing(), replacing(out) as file:
        file.write(contents)
    value = reply and float(reply.value)
    summary = "" if reply is None else f", with the best reply of {value:.6g} a round"
    fields = {"out": str(out), "states": automaton.n_states, "value": value}
    report(as_json, fields, [f"wrote {out}: {automaton!r}{summary}"])
