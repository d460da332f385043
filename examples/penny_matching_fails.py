"""Prediction wins penny-matching against past sacrifices, and earns nothing at contract."""

import outplay

ROUNDS = 5000
adversary = outplay.PastSacrifice([2, 3, 5])
players = {
    "a perfect matcher": adversary.player(),
    "Winnow": outplay.WinnowLearner(5, start=adversary.start),
    "blocks (Theorem 3.1)": outplay.SacrificeLearner(),
    "safe probing": outplay.SacrificeLearner(length=5),
    "the best response": outplay.best_response(adversary, outplay.CONTRACT).player(),
}

print(f"Contract against {adversary} for {ROUNDS:,} rounds ($ a payoff, s a sacrifice)\n")
print(f"{'':21} {'matched':>7} {'payoff':>7}  {'first rounds':30}  last rounds")
for name, player in players.items():
    match = outplay.play(player, adversary, outplay.CONTRACT, ROUNDS)
    story = "".join(".s.$"[pair] for pair in 2 * match.ours + match.theirs)
    matched = (match.ours == match.theirs).mean()
    print(f"{name:21} {matched:7.1%} {match.payoff:7.3f}  {story[:30]}  {story[-15:]}")

print("\nA matcher cashes every 1 and never sacrifices, so the adversary soon falls silent.")
