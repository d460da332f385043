"""Hide an Arthur-Merlin game in a PTA, solve the PTA, and read the game's value off the payoff."""

import outplay

# Merlin commits to x1, Arthur tosses x2, Merlin answers x3, and Arthur tosses x4.
protocol = outplay.ArthurMerlinGame(
    {1: "merlin", 2: "1/2", 3: "merlin", 4: "1/3"},
    [[1, 2, 4], [-1, -2, -4], [2, 3], [-2, -3], [1, -3, -4]],
)
game = outplay.PRISONERS_DILEMMA
reduction = outplay.reduce_to_pta(protocol, game)
print(protocol)
print(f"The PTA has {reduction.pta.n_states} states, and is played for {reduction.rounds} rounds.")
print(f"A sure win for Merlin would pay {reduction.yes_threshold} a round,")
print(f"and an even chance or worse at most {reduction.no_threshold}.")

# The planner sees only a PTA: it knows nothing of the protocol.
plan = outplay.plan_horizon(reduction.pta, game, reduction.rounds, exact=True)
value = reduction.protocol_value(plan.lower)
print(f"\nThe planner earns {plan.lower} a round, so Merlin wins with chance {value}.")
print(f"Solving the protocol directly gives {protocol.value()}.")

merlin = reduction.merlin_strategy(plan)
opening = merlin(())
print(f"\nAs Merlin, the plan opens with x1 = {opening}.")
for coin in (0, 1):
    print(f"If x2 = {coin}, it answers x3 = {merlin((opening, coin))}.")
print(f"The verifier accepts that strategy with chance {protocol.acceptance(merlin)}.")

assert value == protocol.value() == protocol.acceptance(merlin)
