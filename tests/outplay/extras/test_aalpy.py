import random

import numpy as np
import pytest

import outplay

aalpy = pytest.importorskip("aalpy")

MOVES = np.random.default_rng(0).integers(2, size=200)


def outputs_in_aalpy(machine, inputs):
    machine.reset_to_initial()
    return [machine.step(letter) for letter in inputs]


@pytest.fixture
def through_aalpy(tmp_path):
    def call(automaton, kind):
        outplay.save(automaton, tmp_path / "ours.dot")
        return aalpy.load_automaton_from_file(tmp_path / "ours.dot", kind)

    return call


@pytest.fixture
def from_aalpy(tmp_path):
    def call(machine, first_move=""):
        text = aalpy.save_automaton_to_file(machine, file_type="string")
        before, _, after = text.rpartition('[label=""]')
        (tmp_path / "theirs.dot").write_text(f'{before}[label="{first_move}"]{after}')
        return outplay.load(tmp_path / "theirs.dot")

    return call


@pytest.mark.parametrize("kind", ["dfa", "moore"])
def test_aalpy_runs_our_dfa(through_aalpy, kind):
    names = ["<C>", 'a:"b', "a->b", "label", "doublecircle", "__start0", "x|y", "a\nb"]
    dfa = outplay.random_dfa(8, seed=0).replace(state_names=names, start=3)
    expected = dfa.player().respond(MOVES)[1:].tolist()
    assert outputs_in_aalpy(through_aalpy(dfa, kind), MOVES[:-1].tolist()) == expected


@pytest.mark.parametrize("name", outplay.STRATEGIES)
def test_aalpy_loads_every_built_in_strategy(through_aalpy, name):
    machine = through_aalpy(outplay.strategy(name), "moore")
    assert machine.size == outplay.strategy(name).n_states
    assert machine.is_input_complete()


def test_aalpy_loads_a_pta_as_an_mdp(through_aalpy):
    pta = outplay.random_pta(5, seed=0).replace(start=[0.25, 0, 0.75, 0, 0])
    mdp = through_aalpy(pta, "mdp")

    def successors(state, ours):
        return {int(target.state_id[1:]): chance for target, chance in state.transitions[ours]}

    assert successors(mdp.initial_state, 1) == {0: 0.25, 2: 0.75}
    for number, state in enumerate(mdp.states[:5]):
        assert successors(state, 1) == pta.successors(number, 1)


@pytest.mark.parametrize("kind", ["dfa", "moore", "mealy"])
def test_we_run_aalpys_machines(from_aalpy, kind):
    random.seed(0)
    machine = aalpy.generate_random_deterministic_automata(kind, 12, 2, 3)
    automaton = from_aalpy(machine, first_move="o2" * (kind == "mealy"))
    expected = outputs_in_aalpy(machine, [automaton.our_actions[move] for move in MOVES[:-1]])
    names = automaton.their_actions or (False, True)
    assert [names[move] for move in automaton.player().respond(MOVES)[1:]] == expected


def test_we_read_aalpys_mdp(from_aalpy):
    random.seed(0)
    mdp = aalpy.generate_random_mdp(6, 2, 3)
    pta = from_aalpy(mdp)
    for state in mdp.states:
        number = pta.state_names.index(state.state_id)
        assert pta.their_actions[pta.bias[number].argmax()] == state.output
        for ours, letter in enumerate(pta.our_actions):
            found = {pta.state_names[q]: p for q, p in pta.successors(number, ours).items()}
            assert found == pytest.approx({q.state_id: p for q, p in state.transitions[letter]})
