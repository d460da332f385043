"""Draw how a player's payoff grew over a match."""

from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from automata.errors import ArgumentError
from automata.files.disk import PathLike, replacing
from automata.match import Match
from automata.types import FloatArray, IntArray, Number
from outplay.pictures.formats import BLUE, GREEN, GREY, RED, picture_format

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_POINTS = 400
_RECENT_SHARE = 0.25
_LEAST_RECENT_ROUNDS = 20
_LOGARITHMIC_FROM = 2000


def draw_learning_curve(
    match: Match, path: PathLike | None = None, optimum: Number | None = None
) -> "Figure":
    """Return a Matplotlib figure of the payoff per round, and write it to ``path`` if given.

    It shows the mean so far and the mean of the latest quarter of the rounds, beside the game's
    minimax value and, if it is known, the ``optimum`` per round.
    """
    from matplotlib.figure import Figure

    if not isinstance(match, Match):
        raise ArgumentError(f"expected the result of play, not {match!r:.60}")
    rounds, so_far, recent = _means(match)
    figure = Figure(figsize=(7, 3.8), dpi=144, layout="constrained")
    axes = figure.subplots()
    axes.plot(rounds, recent, color=BLUE, alpha=0.45, linewidth=1.2, label="latest quarter")
    axes.plot(rounds, so_far, color=BLUE, linewidth=2, label=f"mean so far ({match.payoff:.4g})")
    levels = [("optimum", optimum, GREEN, "--"), ("minimax", match.game.minimax(), RED, ":")]
    for name, level, colour, dashes in levels:
        if level is not None:
            axes.axhline(float(level), c=colour, ls=dashes, label=f"{name} ({float(level):.4g})")
    axes.set_xscale("log" if match.rounds >= _LOGARITHMIC_FROM else "linear")
    axes.set(xlabel="round", ylabel="payoff per round")
    axes.margins(x=0)
    axes.grid(color=GREY, alpha=0.2)
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside upper center", ncols=4, frameon=False, fontsize=9)
    if path is not None:
        save_figure(figure, path)
    return figure


def save_figure(figure: "Figure", path: PathLike) -> None:
    """Write a figure all or nothing. The same figure gives the same SVG, with its text as text."""
    import matplotlib

    kind = picture_format(path)
    settings = matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "outplay"})
    with settings, replacing(path) as file:
        figure.savefig(file, format=kind, metadata={"Date": None} if kind == "svg" else None)


def _means(match: Match) -> tuple[IntArray, FloatArray, FloatArray]:
    """Return some rounds, the mean payoff up to each, and the recent mean at each."""
    spacing = np.geomspace if match.rounds >= _LOGARITHMIC_FROM else np.linspace
    ends = np.unique(spacing(1, match.rounds, _POINTS).round().astype(np.int64))
    spans = np.maximum((ends * _RECENT_SHARE).astype(np.int64), _LEAST_RECENT_ROUNDS)
    beginnings = np.maximum(ends - spans, 0)
    cuts = np.union1d(beginnings, ends)
    pieces = (Match(match.ours[a:b], match.theirs[a:b], match.game) for a, b in pairwise(cuts))
    totals = np.cumsum([0, *(piece.total for piece in pieces)])
    at_end, at_beginning = (totals[np.searchsorted(cuts, at)] for at in (ends, beginnings))
    return ends, at_end / ends, (at_end - at_beginning) / (ends - beginnings)
