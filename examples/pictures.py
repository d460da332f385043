"""Draw a best reply with its trap, and a learning curve. Writes two pictures to a folder."""

import sys
from pathlib import Path

import outplay

folder = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
game = outplay.PRISONERS_DILEMMA

# It forgives a lone defection, punishes a second, and never forgets a third in a row.
adversary = outplay.DFA(
    [[0, 1], [0, 2], [0, 3], [3, 3]],
    [0, 0, 1, 1],
    state_names=["calm", "wary", "angry", "grim"],
)
outplay.draw(outplay.best_response(adversary, game), folder / "trap.svg")

hidden = outplay.random_psa(6, seed=1)
match = outplay.play(outplay.ModelLearner(game, 3000, seed=0), hidden, game, 3000, seed=0)
optimum = outplay.best_response(hidden, game).value
outplay.draw_learning_curve(match, folder / "learning-curve.svg", optimum)
print(f"wrote trap.svg and learning-curve.svg in {folder.resolve()}")
