from fractions import Fraction

import pytest

import outplay
from outplay import planted_pair
from tests.hardness.oracles import game_tree_value

FAMILIES = ["clauses", "parity"]


@pytest.mark.parametrize("family", FAMILIES)
def test_planted_values_are_the_true_ones(family):
    for seed in range(45):
        bits, no_value = 7 + seed % 13, Fraction(seed % 5, 5)
        yes, no = planted_pair(family, bits, no_value, seed)
        assert (yes.value, no.value) == (1, no_value)
        for protocol, value, strategy in yes, no:
            assert len(protocol.variables) == bits
            assert protocol.value() == protocol.acceptance(strategy) == value
            if bits < 9:
                assert game_tree_value(protocol, protocol.accepts) == value


@pytest.mark.parametrize("family", FAMILIES)
def test_twins_differ_in_one_check_and_follow_the_seed(family):
    yes, no = planted_pair(family, 200, seed=4)
    assert yes.protocol.bits == no.protocol.bits
    assert sum(a != b for a, b in zip(yes.protocol.checks, no.protocol.checks, strict=True)) == 1
    assert yes.protocol == planted_pair(family, 200, seed=4)[0].protocol
    assert yes.protocol != planted_pair(family, 200, seed=5)[0].protocol


@pytest.mark.parametrize("family", FAMILIES)
def test_the_secret_earns_every_reward_of_a_large_instance(family):
    protocol, _, strategy = planted_pair(family, 150, seed=2)[0]
    reduction = outplay.reduce_to_pta(protocol, game := outplay.PRISONERS_DILEMMA, passes=10)
    match = outplay.play(reduction.player(strategy), reduction.pta, game, reduction.rounds, seed=0)
    assert match.payoffs[-reduction.reward_rounds :].min() == 5


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("graphs", 10), "one of clauses, parity"),
        (("parity", 3), "at least 7"),
        (("parity", 10**9), "limit"),
        (("parity", 10, 1), "below 1"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(outplay.OutplayError, match=message):
        planted_pair(*arguments)
