import itertools

import pytest

import outplay
from outplay.axelrod_bridge.discrimination import Machine, MachineLearner
from outplay.axelrod_bridge.trials import Trials


def learnt(ask, n_inputs):
    learner = MachineLearner(ask, n_inputs)
    trials = list(itertools.islice(Trials(noisy=n_inputs == 4).general(), 700))
    while sum(map(learner.fit, trials)):
        pass
    return learner.machine


@pytest.mark.parametrize("seed", range(6))
def test_the_smallest_equivalent_machine_is_found(seed):
    n_inputs = (2, 4)[seed % 2]
    hidden = outplay.random_dfa(25, seed, n_ours=n_inputs)
    found = learnt(Machine(hidden.transitions.tolist(), hidden.outputs.tolist()).answer, n_inputs)
    assert len(found.outputs) == outplay.minimise(hidden).n_states
    assert outplay.minimise(outplay.DFA(found.transitions, found.outputs)) == outplay.minimise(
        hidden
    )


def test_a_counter_without_end_is_given_up():
    def majority(word):
        return bytes([0, *(lead > 0 for lead in itertools.accumulate(2 * x - 1 for x in word))])

    with pytest.raises(outplay.ModelError, match="new states kept appearing"):
        learnt(majority, 2)
