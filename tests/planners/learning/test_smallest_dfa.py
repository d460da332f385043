import numpy as np
import pytest

import outplay
from planners.learning import smallest_dfa as module


def some_table_fits(moves, states, state=0, table=None, outputs=None):
    """Backtracks over every target for each transition, as it is first taken."""
    if not moves or not states:
        return not moves
    (ours, theirs), table, outputs = moves[0], table or {}, outputs or {}
    targets = [table[state, ours]] if (state, ours) in table else range(states)
    return outputs.get(state, theirs) == theirs and any(
        some_table_fits(moves[1:], states, q, table | {(state, ours): q}, outputs | {state: theirs})
        for q in targets
    )


@pytest.mark.parametrize("seed", range(12))
def test_it_fits_and_no_smaller_table_does(seed):
    ours, theirs = np.random.default_rng(seed).integers(2, size=(2, 9)).tolist()
    dfa = outplay.smallest_dfa(ours, theirs)
    assert dfa.player().respond(ours).tolist() == theirs
    moves = list(zip(ours, theirs, strict=True))
    assert some_table_fits(moves, dfa.n_states)
    assert not some_table_fits(moves, dfa.n_states - 1)


def test_three_actions():
    ours = np.random.default_rng(0).integers(3, size=40)
    dfa = outplay.smallest_dfa(ours, [0, *ours[:-1]], game=outplay.ROCK_PAPER_SCISSORS)
    assert dfa.outputs[dfa.transitions].tolist() == [[0, 1, 2]] * 3


def test_noise_ends_with_the_bound_that_was_proved(monkeypatch):
    monkeypatch.setattr(module, "_EFFORT", 0.02)
    with pytest.raises(outplay.LimitError, match=r"at least \d+ states"):
        outplay.smallest_dfa(*np.random.default_rng(0).integers(2, size=(2, 100)))


def test_a_long_record_is_refused():
    with pytest.raises(outplay.LimitError, match="2,000 rounds"):
        outplay.smallest_dfa([0] * 2001, [0] * 2001)


def test_more_actions_than_the_limit_of_states_are_refused():
    with pytest.raises(outplay.LimitError, match="at least 30 states"):
        outplay.smallest_dfa([0] * 30, list(range(30)))
