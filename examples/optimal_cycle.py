"""Find the best way to play a classic strategy, check the proof, and play it."""

import outplay

game = outplay.PRISONERS_DILEMMA
adversary = outplay.strategy("tit-for-two-tats")

plan = outplay.optimal_cycle(adversary, game, exact=True)
moves = ", ".join(game.our_actions[action] for action in plan.cycle)
print(f"Against tit-for-two-tats, repeat: {moves}")
print(f"That earns {plan.value} a round; the minimax value is {game.minimax():g}.")
print(f"The certificate holds: {plan.certificate.check()}")
print(f"Played for 1,000 rounds: {outplay.play(plan.player(), adversary, game, 1000).payoff:g}")

large = outplay.random_psa(1_000_000, seed=0)
plan = outplay.optimal_cycle(large, game)
print(f"\nAgainst {large}: {plan.value:.6f} a round, on a cycle of {len(plan.cycle)} moves")
