import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

import outplay
from outplay import DFA, PRISONERS_DILEMMA, ArgumentError, FileError, best_response, draw, strategy
from outplay.pictures.formats import GREEN
from outplay.pictures.scene import compose
from tests.reference import AXELROD_CASES, machine_of

SVG = "{http://www.w3.org/2000/svg}"


def texts(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iter(f"{SVG}text")]


def green_arrows(svg):
    return {
        group.findtext(f"{SVG}title"): "dashed" if path.get("stroke-dasharray") else "solid"
        for group in ElementTree.fromstring(svg).iter(f"{SVG}g")
        if group.get("class") == "edge"
        for path in group.findall(f"{SVG}path")
        if path.get("stroke") == GREEN
    }


@pytest.mark.parametrize("solve", [outplay.optimal_cycle, best_response])
def test_the_cycle_is_solid_and_the_way_there_dashed(solve):
    adversary = DFA([[0, 1], [1, 2], [1, 3], [3, 3]], [1, 0, 0, 1])
    svg = draw(solve(adversary, PRISONERS_DILEMMA)).svg()
    assert green_arrows(svg) == {"s0->s1": "dashed", "s1->s2": "solid", "s2->s1": "solid"}
    assert "Best reply: 4 a round" in texts(svg)
    assert texts(svg).count("trap") == 1


def test_a_policy_against_a_random_adversary():
    svg = draw(strategy("extortion"), game=PRISONERS_DILEMMA).svg()
    both_ways = dict.fromkeys(["s1->s1", "s1->s3", "s3->s1", "s3->s3"], "solid")
    assert green_arrows(svg) == {"s0->s1": "dashed", **both_ways}
    assert {": 89%", ": 11%"} <= set(texts(svg))


@pytest.mark.parametrize("case", AXELROD_CASES, ids=lambda case: case["name"])
def test_traps_are_those_of_the_reference(case):
    plan = best_response(machine_of(case), PRISONERS_DILEMMA)
    assert bool(compose(plan.automaton, plan, 300).traps) == case["trap"]


def test_a_state_with_no_way_back_is_no_trap_if_it_pays_as_well():
    adversary = DFA([[1, 2], [1, 1], [2, 2]], [1, 0, 0])
    assert "trap" not in texts(draw(adversary, game=PRISONERS_DILEMMA).svg())


def test_a_large_automaton_shows_the_plan_and_its_neighbours():
    automaton = outplay.random_dfa(1000, seed=1)
    plan = outplay.optimal_cycle(automaton, PRISONERS_DILEMMA)
    on_plan = [*plan.prefix_states, *plan.cycle_states]
    around = set(automaton.transitions[on_plan].ravel().tolist())
    assert set(compose(automaton, plan, 60).states) == {*on_plan, *around}


def test_a_long_cycle_is_cut_but_still_closes():
    ring = DFA([[(state + 1) % 1000] * 2 for state in range(1000)], [0] * 1000)
    svg = draw(ring, game=PRISONERS_DILEMMA, max_states=12).svg()
    assert {"992 more", "Showing 8 of 1,000 states."} <= set(texts(svg))
    assert "s8->s0" in green_arrows(svg)


def test_a_dense_automaton_keeps_its_likeliest_arrows():
    scene = compose(outplay.random_pta(30, seed=0), None, 10)
    assert (len(scene.states), len(scene.arrows), scene.n_arrows_left_out) == (10, 30, 70)


def test_names_stay_text():
    names = ["<C>", 'a:"b', "\\N &amp; \\", "<script>x</script>", "{é|'}"]
    table = np.zeros((5, 5), int)
    automaton = DFA(table, range(5), state_names=names, our_actions=names, their_actions=names)
    drawn = texts(draw(automaton, title="</b> & co").svg())
    assert all(drawn.count(name) >= 2 for name in names)
    assert "</b> & co" in drawn


@pytest.mark.parametrize(
    "thing",
    [
        strategy("joss"),
        outplay.PTA([[{0: 0.5, 1: 0.5}, 0], [1, 0]], [0.2, 0.9], start=[0.5, 0.5]),
        outplay.optimal_cycle(strategy("grudger"), PRISONERS_DILEMMA),
        best_response(strategy("win-stay-lose-shift"), PRISONERS_DILEMMA, 10, noise=0.1),
        best_response(outplay.PTA([[{0: 0.5, 1: 0.5}, 0], [1, 0]], [0, 1]), PRISONERS_DILEMMA, 3),
    ],
    ids=lambda thing: type(thing).__name__,
)
def test_models_and_plans_show_themselves_in_a_notebook(thing):
    assert "start" in map(str.strip, texts(thing._repr_svg_()))


def test_a_plan_with_no_automaton_leaves_the_notebook_to_print_it():
    plan = best_response(outplay.Threshold(0.4), outplay.CONTRACT)
    assert outplay.pictures.automaton.svg(plan) is None


@pytest.mark.parametrize(("kind", "magic"), [("svg", b"<svg"), ("png", b"PNG"), ("pdf", b"PDF")])
def test_file_formats(tmp_path, capfd, kind, magic):
    path = tmp_path / f"picture.{kind}"
    draw(strategy("grudger"), path)
    assert magic in path.read_bytes()[:8]
    assert capfd.readouterr() == ("", "")


def test_bad_arguments(tmp_path):
    with pytest.raises(FileError, match=r"\.svg \.png"):
        draw(strategy("grudger"), tmp_path / "picture.jpg")
    with pytest.raises(ArgumentError, match="expected a DFA"):
        draw("grudger")
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have fonts")
def test_a_machine_with_no_fonts_still_draws_text(tmp_path, monkeypatch):
    (tmp_path / "none.conf").write_text("<fontconfig/>")
    monkeypatch.setenv("FONTCONFIG_FILE", str(tmp_path / "none.conf"))
    command = [sys.executable, "-m", "outplay", "draw", "grudger", "-o", tmp_path / "a.pdf"]
    assert subprocess.run(command, capture_output=True, check=True).stderr == b""
    assert b"DejaVuSans" in (tmp_path / "a.pdf").read_bytes()


@pytest.mark.parametrize("rounds", [1, 100, 5000])
def test_the_learning_curve_shows_the_true_means(tmp_path, rounds):
    match = outplay.play(strategy("random"), strategy("joss"), PRISONERS_DILEMMA, rounds, seed=0)
    figure = outplay.draw_learning_curve(match, tmp_path / "curve.svg", optimum=2.7)
    recent, so_far, optimum, minimax = figure.axes[0].lines
    ends = so_far.get_xdata()
    assert so_far.get_ydata() == pytest.approx(match.payoffs.cumsum()[ends - 1] / ends)
    assert recent.get_ydata()[-1] == pytest.approx(match.payoffs[-max(rounds // 4, 20) :].mean())
    assert (optimum.get_ydata()[0], minimax.get_ydata()[0]) == (2.7, 1)
    assert "optimum (2.7)" in texts((tmp_path / "curve.svg").read_text())


def test_the_command_draws_the_best_reply(cli, tmp_path):
    out = tmp_path / "a.svg"
    assert cli("draw", "tit-for-two-tats", "--out", out, "--json").json["value"] == 4
    assert len(green_arrows(out.read_text())) == 2
    assert cli("draw", "tit-for-two-tats", "--out", out, "--no-plan").status == 0
    assert not green_arrows(out.read_text())


def test_the_command_needs_a_fitting_game_only_if_one_is_given(cli, tmp_path):
    model, out = tmp_path / "three.dot", tmp_path / "a.svg"
    outplay.save(outplay.random_dfa(4, 0, n_ours=3, n_theirs=3), model)
    assert cli("draw", model, "-o", out, "--json").json["value"] is None
    assert cli("draw", model, "-o", out, "--game", "rps", "--json").json["value"] == 1
    refusal = cli("draw", model, "-o", out, "--game", "pd")
    assert refusal.status == 2
    assert "the game is 2 x 2" in refusal.err
