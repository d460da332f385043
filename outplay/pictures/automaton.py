"""Draw an automaton with its biases, a plan's route through it, and its traps."""

import html
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from automata.arguments import whole_number
from automata.automaton import Automaton, as_automaton
from automata.errors import ArgumentError
from automata.files.disk import PathLike
from automata.game import Game
from automata.names import label
from automata.psa import TableAutomaton
from automata.types import FloatArray
from outplay.pictures.formats import GREEN, GREY, RED, picture_format
from outplay.pictures.rendering import FONT, Picture
from outplay.pictures.scene import Arrow, Scene, Step, compose

USUAL_STATES = 60
MAX_STATES = 300

_FILLS = ("#cde3fb", "#fdd9b5", "#e0d4f7", "#f6eeb0", "#c6eee8", "#f8cfe0", "#e2e2e2")
_INK = "#1f2328"
_TRAP_INK = "#b3261e"
_LONGEST_NAME = 24
_MOST_LINES = 4
_ARROW_STYLES = {
    "repeated": f'color="{GREEN}", fontcolor="{GREEN}", penwidth=2.8, arrowsize=0.8, weight=4',
    "opening": f'color="{GREEN}", fontcolor="{GREEN}", penwidth=2, style=dashed, weight=4',
    "other": "",
}


def draw(
    thing: Any,
    path: PathLike | None = None,
    *,
    game: Game | None = None,
    title: str | None = None,
    max_states: int = USUAL_STATES,
) -> Picture:
    """Return a picture of an automaton or a plan, and write it to ``path`` if one is given.

    States are coloured by what the adversary plays there, and arrows are our moves. A plan is
    green, and the states that lower the long-run payoff for good are marked as traps. With a
    ``game``, an automaton is drawn with the best reply to it. Of an automaton with more than
    ``max_states``, it shows the plan and its neighbours, or else what is near the start.

    >>> from automata.catalogue import strategy
    >>> "trap" in draw(strategy("grudger"), game=[[3, 0], [5, 1]]).svg()
    True
    """
    if path is not None:
        picture_format(path)
    max_states = whole_number(max_states, "max_states", 2, MAX_STATES)
    automaton, plan = _subject(thing, game)
    picture = Picture("\n".join(_Drawing(automaton, plan, max_states).lines(title)))
    if path is not None:
        picture.save(path)
    return picture


def svg(thing: Any) -> str | None:
    """Return a notebook's picture of an automaton or a plan, or None if it has no automaton."""
    return draw(thing).svg() if isinstance(getattr(thing, "automaton", thing), Automaton) else None


def _subject(thing: Any, game: Game | None) -> tuple[Automaton, Any]:
    if hasattr(thing, "lower") and hasattr(thing, "automaton"):
        if game is not None:
            raise ArgumentError("a plan has its game already; leave out game")
        return as_automaton(thing.automaton), thing
    automaton = as_automaton(thing)
    if game is None or not isinstance(automaton, TableAutomaton):  # no route through hidden states
        return automaton, None
    from planners.best_response import best_response

    plan = best_response(automaton, game)
    return plan.automaton, plan


class _Drawing:
    """Writes a scene as DOT. Labels are Graphviz's HTML, in which every name is escaped."""

    def __init__(self, automaton: Automaton, plan: Any, max_states: int) -> None:
        self._automaton = automaton
        self._plan = plan
        self._scene: Scene = compose(automaton, plan, max_states)
        game = getattr(plan, "game", None)
        self._our_names = automaton.our_actions or (game and game.our_actions)
        self._their_names = automaton.their_actions or (game and game.their_actions)
        self._ours = _short_names(self._our_names, automaton.n_ours)
        self._theirs = _short_names(self._their_names, automaton.n_theirs)

    def lines(self, title: str | None) -> Iterator[str]:
        scene = self._scene
        font = f'fontname="{FONT}", fontcolor="{GREY}"'
        yield "digraph picture {"
        yield f"graph [{_layout(scene)}]"
        yield f"graph [{font}, fontsize=11, bgcolor=transparent, pad=0.15]"
        yield f"label=<{self._caption(title)}>"
        yield f'node [{font}, fontsize=11, color="{GREY}", margin=0.03]'
        yield f'edge [{font}, fontsize=12, color="{GREY}", arrowsize=0.7, len=1.5]'
        yield 'start [shape=plain, label="start "]'
        yield from map(self._state, scene.states)
        for state, chance in scene.starts.items():
            odds = _percent(chance) if chance < 1 else ""
            yield f'start -> s{state} [len=1, label="{odds}"]'
        yield from self._left_out()
        yield from map(self._arrow, scene.arrows)
        yield "}"

    def _left_out(self) -> Iterator[str]:
        """Yield the places where the plan leaves the picture."""
        scene = self._scene
        for state in sorted({arrow.target for arrow in scene.arrows}.difference(scene.states)):
            gap = scene.gaps.get(state)
            text = f"{gap.length:,} more" if gap else "…"
            yield f's{state} [shape=plaintext, fontsize=14, label="{text}"]'
            if gap:
                yield f"s{state} -> s{gap.target} [{_ARROW_STYLES[gap.role]}]"

    def _state(self, state: int) -> str:
        bias = self._automaton.bias[state]
        name = _text(label(self._automaton.state_names, state))
        coin = [_with_chance(f"<b>{self._theirs[a]}</b>", bias[a]) for a in np.flatnonzero(bias)]
        lines = [_sized(name, 10), _sized(_stacked(coin), 15 if len(coin) == 1 else 10)]
        look = f'shape={"circle" if len(name) <= 10 else "ellipse"}, fillcolor="{_fill(bias)}"'
        if state in self._scene.traps:
            lines.append(_sized(f'<font color="{_TRAP_INK}">trap</font>', 9))
            look += f', color="{RED}", penwidth=2.2'
        text = "<br/>".join(lines)
        return f's{state} [{look}, style=filled, width=0.75, fontcolor="{_INK}", label=<{text}>]'

    def _arrow(self, arrow: Arrow) -> str:
        words = list(map(self._step, arrow.steps))
        is_short = len(words) <= _MOST_LINES and max(map(len, words)) == 1
        text = ", ".join(words) if is_short else _stacked(words)
        if arrow.role != "other":
            text = f"<b>{text}</b>"
        return f"s{arrow.source} -> s{arrow.target} [label=<{text}> {_ARROW_STYLES[arrow.role]}]"

    def _step(self, step: Step) -> str:
        condition = "" if step.theirs is None else f" v {self._theirs[step.theirs]}"
        return _with_chance(self._ours[step.ours] + condition, step.chance)

    def _caption(self, title: str | None) -> str:
        scene, n_states = self._scene, self._automaton.n_states
        lines = (
            [] if title is None else [f'<font point-size="14"><b>{_text(title, 100)}</b></font>']
        )
        if self._plan is not None:
            lines.append(f'<font color="{GREEN}"><b>{self._verdict()}</b></font>')
        lines.append("States show the adversary's moves, arrows ours.")
        if any(step.theirs is not None for arrow in scene.arrows for step in arrow.steps):
            lines[-1] += " After “v” comes its move."
        initials = {
            f"{short} = {_text(name)}": None
            for names, shorts in ((self._our_names, self._ours), (self._their_names, self._theirs))
            for name, short in zip(names or (), shorts, strict=False)
            if short != _text(name)
        }
        if initials:
            lines.append(", ".join(initials))
        if len(scene.states) < n_states:
            lines.append(f"Showing {len(scene.states)} of {n_states:,} states.")
        if scene.n_arrows_left_out:
            lines.append(f"{scene.n_arrows_left_out:,} lesser arrows are left out.")
        if getattr(self._automaton, "inferred", False):
            lines.append("The model is inferred from play.")
        rows = "".join(f"<tr><td>{line}</td></tr>" for line in [" ", *lines])
        return f'<table border="0" cellspacing="0" cellpadding="2">{rows}</table>'

    def _verdict(self) -> str:
        plan = self._plan
        bounds = dict.fromkeys(f"{float(bound):.4g}" for bound in (plan.lower, plan.upper))
        verdict = f"Best reply: {' to '.join(bounds)} a round"
        if getattr(plan, "noise", 0):
            verdict += f" at {_percent(plan.noise)} noise"
        if getattr(plan, "rounds", None):
            verdict += f" over {plan.rounds:,} rounds"
            if any(arrow.role != "other" for arrow in self._scene.arrows):
                verdict += ", as planned in round 1"
        return verdict


def _layout(scene: Scene) -> str:
    """Ranks read best, but they stretch a long plan into a ribbon and many arrows into a maze."""
    plan_length = len({arrow.source for arrow in scene.arrows if arrow.role != "other"})
    if plan_length <= 16 and len(scene.arrows) <= 80:
        return "layout=dot, rankdir=LR, nodesep=0.3, ranksep=0.4, nslimit=5"
    avoids_states = len(scene.arrows) <= 200  # the cost of that grows fast
    return f'layout=neato, overlap=false, sep="+14", splines={"true" if avoids_states else "line"}'


def _short_names(names: Sequence[str] | None, count: int) -> list[str]:
    """Use initials where a few plain words have distinct ones."""
    if names and count <= 6 and all(name.isalpha() and len(name) > 1 for name in names):
        initials = [name[0].upper() for name in names]
        if len(set(initials)) == count:
            return initials
    return [_text(label(names, action)) for action in range(count)]


def _text(name: str, longest: int = _LONGEST_NAME) -> str:
    """Return a user's text as HTML, in which Graphviz still looks for backslashes."""
    name = name if len(name) <= longest else name[: longest - 1] + "…"
    printable = "".join(letter if letter.isprintable() else " " for letter in name)
    return html.escape(printable or " ").replace("\\", "\\\\")


def _stacked(lines: list[str]) -> str:
    return "<br/>".join(lines if len(lines) <= _MOST_LINES else [*lines[: _MOST_LINES - 1], "…"])


def _sized(text: str, points: int) -> str:
    return f'<font point-size="{points}">{text}</font>'


def _fill(bias: FloatArray) -> str:
    """Divide a state between the colours of its two likeliest actions."""
    likeliest = sorted(np.argsort(bias)[-2:])
    colours = [_FILLS[action % len(_FILLS)] for action in likeliest]
    share = bias[likeliest[0]] / bias[likeliest].sum()
    if 0.01 < share < 0.99:
        return f"{colours[0]};{share:.2f}:{colours[1]}"
    return colours[0 if share > 0.5 else 1]


def _with_chance(text: str, chance: float) -> str:
    return text if chance == 1 else f"{text}: {_percent(chance)}"


def _percent(chance: float) -> str:
    """Never round up to a certainty."""
    return "&gt;99%" if 0.995 <= chance < 1 else f"{float(f'{100 * chance:.2g}'):g}%"
