"""Recover a hidden automaton of 20 states from one match of random play, and exploit it."""

import outplay

ROUNDS = 4000
game = outplay.CONTRACT
hidden = outplay.random_psa(20, seed=1)

exploring = outplay.play(outplay.strategy("random"), hidden, outplay.PENNY_MATCHING, ROUNDS, seed=0)
model = outplay.learn_model(exploring.ours, exploring.theirs, seed=0)
score = model.fit.held_out
print(f"{ROUNDS:,} rounds of random play give {model}; trusted: {model.fit.trusted}")
print(f"On unseen rounds it takes {score.bits:.2f} bits a move, and one coin {score.coin_bits:.2f}")

plan = outplay.best_response(model, game)
print(f"The plan repeats {plan.cycle.cycle} and expects {plan.value:.3f} a round at contract\n")

players = {
    "always signing": outplay.DFA([[0, 0]], [1]),
    "ModelLearner, exploration included": outplay.ModelLearner(game, 20_000, seed=0),
    "the plan for the learned model": plan.player(),
    "the plan for the hidden automaton": outplay.best_response(hidden, game).player(),
}
print("In a new match of 20,000 rounds:")
for name, player in players.items():
    print(f"  {outplay.play(player, hidden, game, 20_000, seed=1).payoff:.3f}  {name}")
