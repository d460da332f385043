"""Draw the paper's Figures 1 and 2 from real matches, into the current folder or the one given."""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import outplay

FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
P11 = np.linspace(0, 1, 401)


def draw_match(axes, player, adversary, lines, rounds):
    """Play contract, and draw the adversary's regions, the optimum and the path of the match."""
    match = outplay.play(player, adversary, outplay.CONTRACT, rounds)
    optimum = outplay.best_response(adversary, outplay.CONTRACT).value
    print(
        f"{adversary}: earned {match.payoff:.4f} in {rounds:,} rounds, of an optimal {optimum:.4f}"
    )

    boundary = np.max([float(alpha) * P11 + float(beta) for alpha, beta in lines], axis=0)
    axes.fill_between(P11, boundary, 1, where=boundary < 1, color="#dcebf7")
    axes.plot(P11, boundary, color="#1f5f99")
    axes.plot([0, 1], [1, 0], "--", color="grey", linewidth=1, label="$p_{00} + p_{11} = 1$")
    p00, p11 = (
        np.cumsum((match.ours == move) & (match.theirs == move)) / np.arange(1, rounds + 1)
        for move in (0, 1)
    )
    axes.plot(p11, p00, ".-", color="#c8501e", linewidth=0.6, markersize=3, label="the match")
    axes.plot(optimum, 1 - optimum, "k*", markersize=12, label="the optimum")
    axes.text(0.04, 0.6, "it plays 1", color="#1f5f99")
    axes.text(0.76, 0.6, "it plays 0", color="#1f5f99")
    axes.set(xlim=(0, 1), ylim=(0, 1), xlabel="$p_{11}$", ylabel="$p_{00}$", aspect="equal")
    return p11


def figure_1():
    figure = Figure((8.4, 4.2), layout="constrained")
    plane, zigzag = figure.subplots(1, 2)
    adversary = outplay.LinearStatistical(1.2, 0.1)
    # A second copy of the adversary, seated on our side, matches its every move.
    p11 = draw_match(plane, adversary.player(), adversary, [(1.2, 0.1)], 60)
    plane.set_title("Figure 1: penny-matching against a line")
    plane.legend(loc="lower center")
    # The path runs to and fro along the diagonal, so it is also drawn against time.
    zigzag.plot(np.arange(1, 61), p11, ".-", color="#c8501e", linewidth=0.6, markersize=3)
    zigzag.axhline(outplay.best_response(adversary, outplay.CONTRACT).value, color="black")
    zigzag.set(xlabel="round", ylabel="$p_{11}$", title="The steps shrink towards the optimum")
    return figure


def figure_2():
    figure = Figure((5, 4.8), layout="constrained")
    axes = figure.subplots()
    adversary = outplay.HalfSpaces([(0.1, 0.25), (0.6, 0.16), (1.6, -0.17), (4, -1.25)])
    learner = outplay.HalfSpacesLearner()
    draw_match(axes, learner, adversary, adversary.lines, 1000)
    axes.vlines(learner.edges, 0, 1, "#4a8f4a", ":", linewidth=1, label="the learner's strips")
    axes.set_title("Figure 2: learning an intersection of four lines")
    axes.legend(loc="lower right")
    return figure


for name, draw in (("figure-1.png", figure_1), ("figure-2.png", figure_2)):
    draw().savefig(FOLDER / name, dpi=90)
    print(f"Wrote {FOLDER / name}")
