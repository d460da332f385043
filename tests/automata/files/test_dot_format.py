import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import outplay
from automata.files.dot_graph import parse_plain_lines, parse_with_graphviz
from outplay import DFA, PRISONERS_DILEMMA, PSA, PTA, FileError, LimitError, OutplayError

TIT_FOR_TAT_EDGES = """
    a -> a [label="C"]; a -> b [label="D"];
    b -> a [label="C"]; b -> b [label="D"];
"""
MOORE = 'a [label="calm|C"]; b [label="angry|D"];'


@pytest.fixture
def load(tmp_path):
    def call(body, whole=False):
        path = tmp_path / "machine.dot"
        path.write_text(body if whole else f"digraph g {{\n{body}\n__start0 -> a\n}}\n", "utf-8")
        return outplay.load(path)

    return call


def replies(automaton, ours="CDDCCD"):
    player = automaton.for_game(PRISONERS_DILEMMA).player(0)
    return "".join("CD"[move] for move in player.respond(["CD".index(move) for move in ours]))


@pytest.mark.parametrize(
    "states",
    [
        MOORE,
        "a; b [shape=doublecircle];",
        "node [shape=doublecircle]; b; node [shape=circle];",
        "b [peripheries=2];",
        'a [shape=record, label="{ calm | 0 }"]; b [shape=record, label="{ angry | 1 }"];',
        'a [label="a|False"]; b [label="b|True"];',
        'a [label="x|cooperate"]; b [label="x| defect "];',
        'a [label="calm\\nc"]; b [label="angry\\nd"];',
        'a [label="calm / C"]; b [label="angry / D"];',
        'a [label="C"]; b [label="D"];',
        "a [label=<<b>calm</b>|C>]; b [label=<<i>angry</i>|D>];",
        "a [label=<<table><tr><td>calm</td>\n<td>C</td></tr></table>>]; b [label=<angry|D>];",
        '/* a | comment */ "a" [label="calm|C"] // b [label="no|C"]\n b [label="angry|D"]',
    ],
)
def test_every_way_to_write_tit_for_tat(load, states):
    automaton = load(states + TIT_FOR_TAT_EDGES)
    assert isinstance(automaton, DFA)
    assert replies(automaton) == "CCDDCC"


@pytest.mark.parametrize(
    "edges",
    [
        'a -> b [label="D"]; a -> a [label="C"]; b -> b [label="C, D"]',
        'a -> b [label=1]; a -> a [label=0]; b -> b [label="0\\n1"]',
        'a -> b [label=defect]; "a" -> "a" [label=c]; b -> b [label=<C<br/>D>]',
        'edge [label="D"]; a -> b -> b; edge [label="C"]; a -> a; subgraph { b -> b }',
    ],
)
def test_every_way_to_write_edges(load, edges):
    assert replies(load(MOORE + edges)) == "CCDDDD"


def test_a_strict_graph_keeps_its_parallel_edges_and_any_hidden_node_starts(load):
    text = 'strict digraph { i [shape=point]; i -> a; a [label="a|D"]; a -> a [label=C]; a -> a [label=D] }'  # noqa: E501
    assert replies(load(text, whole=True)) == "DDDDDD"


def test_actions_are_ordered_as_in_known_games_or_naturally(load):
    hands = load('a [label="a|S"]; a -> a [label="P,S,R"]')
    assert (hands.our_actions, hands.outputs.tolist()) == (("R", "P", "S"), [2])
    assert load('a [label="a|x"]; a -> a [label="i10,i2"]').our_actions == ("i2", "i10")


MEALY = """digraph { a -> a [label="C / C"]; a -> b [label="D/C"]; b -> a [label="C/C"];
    b -> b [label=<<table><tr><td>D</td><td>/</td><td>D</td></tr></table>>]; __start0 -> a %s }"""


def test_a_mealy_output_is_the_next_move(load):
    assert replies(load(MEALY % '[label="D"]', whole=True), "CDDDCC") == "DCCDDC"


def test_a_mealy_machine_needs_its_first_move(load):
    with pytest.raises(FileError, match=r"first move is missing.*__start0 -> s0 \[label="):
        load(MEALY % "", whole=True)


def test_a_stochastic_mealy_machine(load):
    text = 'digraph { a -> a [label="C/C:1, D/C:0.25, D/D:0.75"]; __start0 -> a [label=C] }'
    pta = load(text, whole=True)
    assert pta.successors(0, 1) == {0: 0.25, 1: 0.75}
    assert pta.bias.tolist() == [[1, 0], [0, 1]]


MDP = """a [label="C"]; b [label="D"]; a -> a [label="C:1.0"]; a -> a [label="D:1/3"];
    a -> b [label="D: 0.666667"]; b -> a [label="C"]; b -> b [label="D:1"];"""


def test_an_mdp_is_a_pta(load):
    pta = load(MDP)
    assert pta.state_names == ("a", "b")
    assert pta.successors(0, 1) == pytest.approx({0: 1 / 3, 1: 2 / 3}, abs=1e-6)
    assert pta.bias.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("coin", ["0.75", "3/4", "D:0.75, C:1/4"])
def test_a_coin_in_a_state(load, coin):
    calm = "C" if "C" in coin else "0"
    psa = load(f'a [label="a|{calm}"]; b [label="b|{coin}"];' + TIT_FOR_TAT_EDGES)
    assert psa.bias.tolist() == [[1, 0], [0.25, 0.75]]


@pytest.mark.parametrize(
    ("body", "message"),
    [
        (MOORE + TIT_FOR_TAT_EDGES + "a -> b [label=C]", "'calm', move 'C': there is a duplicate"),
        (MOORE + TIT_FOR_TAT_EDGES + "b -> b [label=D]", "'angry', move 'D': there is a duplicate"),
        (
            MOORE + 'a -> b [label="C,D"]; b -> a [label=C]',
            "'angry', move 'D': its edge is missing",
        ),
        (MDP.replace("C:1.0", "C:0.4"), "'a', move 'C': the probabilities sum to 0.4, not 1"),
        (MDP.replace("C:1.0", "C:1,0"), "'1,0' is not a number"),
        (MDP.replace("C:1.0", "C:-1"), "'-1' is not a probability"),
        (MOORE + TIT_FOR_TAT_EDGES + "a -> b", "the edge 'a' -> 'b' must"),
        (MOORE + TIT_FOR_TAT_EDGES + "__start0 -> b", "one edge must mark the start"),
        (MOORE + "\n\n a -> ;", "syntax error in line 4"),
        ('a [label="calm|C"];' + TIT_FOR_TAT_EDGES, "state 'b' has no action"),
        ('a [label="a|C:0.5, D:0.2"]; a -> a [label="C,D"]', "sums to 0.7"),
        ('a -> a [label="C/C"]; a -> a [label="D"]', "the edge 'D' has no output"),
        (TIT_FOR_TAT_EDGES, "nothing says what the adversary plays"),
        ('a [label=s0]; a -> a [label="C:1, D:1"]', "nothing says what the adversary plays"),
        ('a [shape=doublecircle]; a -> a [label="C/C, D/D"]', "first move is missing"),
        ("{a b} -> {a b}", "one group of nodes to another"),
        ("", "no transitions"),
    ],
)
def test_faults_are_named_and_nothing_is_printed(load, capfd, body, message):
    with pytest.raises(FileError, match=f"machine.dot: .*{message}"):
        load(body)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("text", ["", "// nothing", "graph { a -- b }"])
def test_a_directed_graph_is_needed(load, text):
    with pytest.raises(FileError, match="expected a directed graph"):
        load(text, whole=True)


def test_deep_nesting_is_refused(load):
    with pytest.raises(LimitError, match="nested"):
        load("{" * 200_000 + "}" * 200_000)


@pytest.mark.parametrize(
    "automaton",
    [
        *map(outplay.strategy, outplay.STRATEGIES),
        outplay.random_dfa(9, 0, n_ours=3, n_theirs=4),
        outplay.random_psa(9, 0, n_ours=11, n_theirs=3),
        outplay.random_joint_psa(5, 0, n_ours=2, n_theirs=3),
        outplay.random_pta(7, 0),
        DFA([[0, 1], [1, 0]], [0, 0], start=1, n_theirs=3),
        PTA([[0, 1], [1, {0: 1e-9, 1: 1 - 1e-9}]], [0.0, 0.3], start=[0.25, 0.75]),
    ],
    ids=repr,
)
def test_what_is_written_reads_back_equal(tmp_path, automaton):
    outplay.save(automaton, tmp_path / "a.dot")
    assert outplay.load(tmp_path / "a.dot") == automaton


@pytest.mark.parametrize("noiseless", [False, True])
def test_an_inferred_model_keeps_its_label(tmp_path, noiseless):
    outplay.save(outplay.strategy("grudger").as_inferred(noiseless), tmp_path / "a.dot")
    loaded = outplay.load(tmp_path / "a.dot")
    assert (loaded.inferred, loaded.noiseless) == (True, noiseless)


AWKWARD = [
    "<C>",
    'a:"b',
    "x|y",
    "{z}",
    "\\N",
    "a\\",
    "1,2",
    " a",
    "&amp;",
    "0.5",
    "a/b",
    "(",
    "é\n",
]
NAMES = st.lists(
    st.sampled_from(AWKWARD) | st.text(min_size=1), min_size=2, max_size=2, unique=True
).filter(lambda names: names != ["0", "1"])


@given(st.sampled_from([DFA, PSA, PTA, outplay.JointPSA]), NAMES, NAMES, NAMES)
def test_names_stay_text(tmp_path_factory, kind, states, ours, theirs):
    table = np.eye(2, dtype=int)
    table = np.stack([table, table]) if kind is outplay.JointPSA else table.tolist()
    names = {"state_names": states, "our_actions": ours, "their_actions": theirs}
    automaton = kind(table, [1, 0] if kind is DFA else [1, 0.5], **names)
    path = tmp_path_factory.getbasetemp() / "names.dot"
    outplay.save(automaton, path)
    assert outplay.load(path) == automaton


@pytest.fixture
def damaged_texts(tmp_path):
    rng = random.Random(0)
    samples = [MEALY % "[label=C]", f"digraph {{ {MDP} __start0 -> a }}"]
    for automaton in (outplay.strategy("extortion"), PTA([[0, 1]] * 2, [0, 1], [0.5, 0.5])):
        outplay.save(automaton, tmp_path / "sample.dot")
        samples.append((tmp_path / "sample.dot").read_text())
    pieces = [*'"<>{}[]|/:,+;=\\\n\0 01.²', "->", "__draw", "__start0", "&#999999;", "1e999", ""]
    pieces += ["\nnode [shape=doublecircle]\n", "\ns0 [style=bold]\n", "\nnew\n"]

    def damaged(text):
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(text))
            text = text[:place] + rng.choice(pieces) + text[place + rng.choice([0, 1, 2, 9]) :]
        return text

    return [damaged(rng.choice(samples)) for _ in range(800)]


def test_damaged_files_raise_only_our_errors(load, damaged_texts):
    outcomes = set()
    for text in damaged_texts:
        try:
            outcomes.add(isinstance(load(text, whole=True), outplay.Automaton))
        except OutplayError:
            outcomes.add(False)
    assert outcomes == {True, False}


def test_the_quick_parser_agrees_with_graphviz(damaged_texts):
    def contents(graph):
        labels = [graph.edge_labels[kind] for kind in graph.edges.kinds]
        attributes = {name: value for name, value in graph.attributes.items() if value}
        ends = ([graph.nodes[node].name for node in end] for end in graph.edges[:2])
        return sorted(graph.nodes), sorted(zip(*ends, labels, strict=True)), attributes

    plain = {text: graph for text in damaged_texts if (graph := parse_plain_lines(text))}
    assert len(plain) > 30
    for text, graph in plain.items():
        assert contents(graph) == contents(parse_with_graphviz(text)), text
