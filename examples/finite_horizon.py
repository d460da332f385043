"""Plan a match of known length against an adversary whose mood is hidden."""

import outplay

# Calm, cross or done with us for good. Defecting when it is cross may end the friendship.
moody = outplay.PTA(
    transitions=[[0, 1], [{0: 0.7, 1: 0.3}, {1: 0.5, 2: 0.5}], [2, 2]],
    bias=[0.1, 0.4, 0.95],
    state_names=["calm", "cross", "done"],
)
game = outplay.PRISONERS_DILEMMA

print("The longer the match, the less risk is worth taking:")
for rounds in (5, 20, 100):
    plan = outplay.plan_horizon(moody, game, rounds)
    print(f"{rounds:4} rounds: between {plan.lower:.4f} and {plan.upper:.4f} per round")

matches = [outplay.play(plan.player(), moody, game, 100, seed) for seed in range(300)]
print(f"300 matches of 100 rounds average {sum(match.payoff for match in matches) / 300:.2f}")
print("The first one:", "".join("CD"[move] for move in matches[0].ours))
print("Five rounds, exactly:", outplay.plan_horizon(moody, game, 5, exact=True).total_lower)
