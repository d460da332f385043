"""The rounds that it takes to learn an automaton follow its cover time, not its size.

Writes cover_time_and_learning.svg, or the file that is named on the command line.
"""

import sys

from matplotlib.figure import Figure

import outplay

game = outplay.CONTRACT
coin = outplay.PSA([[0, 0]], [0.5])
families = {
    "random DFAs": [outplay.random_dfa(states, seed=1) for states in (4, 8, 32)],
    "combination locks": [outplay.combination_lock("1011001"[:bits]) for bits in (3, 5, 7)],
}


def rounds_to_learn(hidden):
    """Double the rounds of random play until the plan for the model is optimal."""
    optimum, rounds = outplay.best_response(hidden, game).value, 50
    while True:
        match = outplay.play(coin, hidden, game, rounds, seed=0)
        model = outplay.learn_model(match.ours, match.theirs, seed=0)
        if model.fit.trusted and isinstance(model, outplay.DFA):
            player = outplay.best_response(model, game).player()
            if outplay.play(player, hidden, game, 5000).payoff > optimum - 0.02:
                return rounds
        rounds *= 2


figure = Figure(figsize=(6, 4), layout="constrained")
axes = figure.subplots()
print(f"{'':18} {'states':>6} {'cover time':>10} {'rounds to learn':>15}")
for name, automata in families.items():
    points = []
    for hidden in automata:
        point = outplay.cover_time(hidden, seed=0).upper, rounds_to_learn(hidden)
        print(f"{name:18} {hidden.n_states:6} {point[0]:10,} {point[1]:15,}")
        axes.annotate(hidden.n_states, point, xytext=(-12, 5), textcoords="offset points")
        points.append(point)
    axes.loglog(*zip(*points, strict=True), "o-", label=name)
axes.set(xlabel="cover time", ylabel="rounds to learn")
axes.legend(title="labels are numbers of states", frameon=False)
figure.savefig(sys.argv[1] if len(sys.argv) > 1 else "cover_time_and_learning.svg")
