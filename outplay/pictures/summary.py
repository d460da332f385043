"""Draw a sweep: what each player or planner earned against each adversary."""

from collections import defaultdict
from typing import TYPE_CHECKING, Any

import numpy as np

from automata.files.disk import PathLike
from outplay.pictures.curves import save_figure
from outplay.pictures.formats import GREY

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MAX_PANELS, MAX_ADVERSARIES = 12, 60
_PANELS_ACROSS = 3
_MARKERS = "osD^vPX"


def draw_sweep(rows: list[dict[str, str]], path: PathLike | None = None) -> "Figure":
    """Return a figure of a sweep's rows, and write it to ``path`` if given.

    There is a panel for each game, length and noise. A mark is the mean over the seeds, and its
    bar is one standard error.
    """
    from matplotlib.figure import Figure

    panels = defaultdict(list)
    for row in rows:
        noise = f", noise {row['noise']}" if float(row["noise"]) else ""
        panels[f"{row['game']:.30}, {int(row['rounds']):,} rounds{noise}"].append(row)
    titles = list(panels)[:MAX_PANELS]
    adversaries = list(dict.fromkeys(row["adversary"] for row in rows))
    shown = adversaries[:MAX_ADVERSARIES]
    methods = list(dict.fromkeys(map(_method, rows)))

    across = min(len(titles), _PANELS_ACROSS)
    down = -(-len(titles) // across)
    size = 2.5 + 3.8 * across, 0.8 + down * (0.9 + len(shown) * min(0.2 + 0.05 * len(methods), 0.5))
    figure = Figure(figsize=size, dpi=120, layout="constrained")
    grid = figure.subplots(down, across, sharey=True, squeeze=False).ravel()
    for axes, title in zip(grid, titles, strict=False):
        _draw_panel(axes, panels[title], shown, methods)
        axes.set_title(_as_text(title), fontsize=10)
    for unused in grid[len(titles) :]:
        unused.remove()
    grid[0].set_yticks(range(len(shown)), [_as_text(f"{name:.30}") for name in shown])
    grid[0].set_ylim(len(shown) - 0.5, -0.5)
    handles = [*grid[0].containers, grid[0].collections[0]]
    labels = [*map(_as_text, methods), "optimum"]
    figure.legend(handles, labels, loc="outside upper center", ncols=1 + 2 * across, frameon=False)
    if len(titles) < len(panels) or len(shown) < len(adversaries):
        parts = f"{len(titles)} of {len(panels)} settings, {len(shown)} of {len(adversaries)}"
        figure.supxlabel(f"showing {parts} adversaries", fontsize=9)
    if path is not None:
        save_figure(figure, path)
    return figure


def _draw_panel(
    axes: Any, rows: list[dict[str, str]], adversaries: list[str], methods: list[str]
) -> None:
    payoffs, optima = defaultdict(list), defaultdict(list)
    for row in rows:
        if row["payoff"]:
            payoffs[_method(row), row["adversary"]].append(float(row["payoff"]))
        if row["regret"]:
            optima[row["adversary"]].append(float(row["lower"]))
    places = np.arange(len(adversaries))
    best = [np.mean(optima.get(name, np.nan)) for name in adversaries]
    axes.vlines(best, places - 0.4, places + 0.4, color="black", linewidth=1.2)
    for number, method in enumerate(methods):
        samples = [payoffs.get((method, name), [np.nan]) for name in adversaries]
        axes.errorbar(
            [np.mean(sample) for sample in samples],
            places + 0.6 * ((number + 0.5) / len(methods) - 0.5),
            xerr=[np.std(sample) / max(len(sample) - 1, 1) ** 0.5 for sample in samples],
            fmt=_MARKERS[number % len(_MARKERS)],
            markersize=4.5,
        )
    axes.set_xlabel("payoff per round")
    axes.set_yticks(places[1:] - 0.5, minor=True)
    axes.tick_params(axis="y", which="both", length=0)
    axes.grid(axis="y", which="minor", color=GREY, alpha=0.25)
    axes.spines[["top", "right"]].set_visible(False)


def _method(row: dict[str, str]) -> str:
    return f"{row['method']} (planned)" if row["role"] == "planner" else row["method"]


def _as_text(name: str) -> str:
    """Matplotlib would read what lies between dollar signs as a formula."""
    return name.replace("$", r"\$")
