"""What the labels of a DOT automaton say: inputs, outputs, chances, and which action is which."""

import re
from collections.abc import Collection, Sequence
from typing import NamedTuple

from automata.errors import FileError
from automata.exact import parse_fraction
from automata.files.dot_text import unescape
from automata.game import GAMES
from automata.names import find_action

_CHANCE = re.compile(r"(?s)(.*):\s*([-+.\d][-+.,/%\deE ]*)")
_DECIMAL = re.compile(r"\d+\.\d*")
_TRUTH_VALUES = {"false": "0", "true": "1"}


class Move(NamedTuple):
    """One entry of an edge's label: ``input``, ``input/output``, and either with ``:chance``."""

    input: str
    output: str | None
    chance: float | None


class Actions(NamedTuple):
    """One side's actions: how many, their names if any, and the number of each word in the file."""

    size: int
    names: Sequence[str] | None
    numbers: dict[str, int]


def _entries(label: str) -> list[str]:
    """Split a label into its lines, and those at commas if the parts are all of one form."""
    if "," not in label and "\n" not in label:
        return [label] if label else []
    found = []
    for line in label.split("\n"):
        parts = [line] if "(" in line else line.split(",")
        forms = {(":" in part, "/" in part.partition(":")[0]) for part in parts}
        found += parts if len(forms) == 1 else [line]
    return [entry.strip() for entry in found if entry.strip()]


def _split_chance(entry: str) -> tuple[str, float | None]:
    """Take ``:probability`` off the end of an entry, if it is there."""
    match = _CHANCE.fullmatch(entry)
    return (match[1], _probability(match[2])) if match else (entry, None)


def read_moves(label: str, may_have_outputs: bool) -> list[Move]:
    """Return the entries of an edge's label. Their words are still escaped."""
    moves = []
    for entry in _entries(label):
        entry, chance = _split_chance(entry)
        word, slash, output = entry.partition("/") if may_have_outputs else (entry, "", "")
        moves.append(Move(word.strip(), output.strip() if slash else None, chance))
    return moves


def read_coin(output: str) -> dict[str, float]:
    """Read an output: an action, ``action:probability, ...``, or the probability of action 1."""
    if re.fullmatch(r"[01]?[.,]\d+|\d+/\d+", output.strip()):
        chance = _probability(output)
        return {"0": 1 - chance, "1": chance}
    pairs = list(map(_split_chance, _entries(output.strip())))
    coin = {unescape(word): chance for word, chance in pairs if chance is not None}
    if coin and len(coin) < len(pairs):
        raise FileError(f"{unescape(output)!r:.60} must give each action one probability")
    return coin or {unescape(output): 1.0}


def our_actions(words: Collection[str], declared: str | None) -> Actions:
    """Number the inputs: as declared, as they are if 0 to k - 1, as in a known game, or sorted."""
    if declared:
        return _declared(words, declared)
    if set(words) == set(map(str, range(len(words)))):
        return Actions(len(words), None, {word: int(word) for word in words})
    for game in GAMES.values():
        actions = _among(words, game.our_actions)
        if actions and len(set(actions.numbers.values())) == actions.size:
            spellings = {number: word for word, number in sorted(actions.numbers.items())}
            return actions._replace(names=[spellings[number] for number in range(actions.size)])
    return _sorted(words)


def their_actions(words: Collection[str], declared: str | None, ours: Actions) -> Actions:
    """Number the outputs likewise. They may leave out actions, so our own names are a guide."""
    if declared:
        return _declared(words, declared)
    if same_as_ours := _among(words, ours.names):
        return same_as_ours
    digits = {word: _TRUTH_VALUES.get(word.lower(), word) for word in words}
    if set(digits.values()) <= set(map(str, range(max(len(words), ours.size, 2)))):
        numbers = {word: int(digit) for word, digit in digits.items()}
        return Actions(max(1, *numbers.values()) + 1, None, numbers)
    known = (_among(words, game.their_actions) for game in GAMES.values())
    return next(filter(None, known), None) or _sorted(words)


def _among(words: Collection[str], names: Sequence[str] | None) -> Actions | None:
    """Match words to names. Only a real word may be shortened: o1 does not stand for o10."""
    if names is None:
        return None
    exact = {name: number for number, name in enumerate(names)}
    numbers = {}
    for word in words:
        number = exact.get(word)
        if number is None and word.isalpha():
            number = find_action(word, names)
        if number is None or not (word in exact or names[number].isalpha()):
            return None
        numbers[word] = number
    return Actions(len(names), names, numbers)


def _declared(words: Collection[str], declared: str) -> Actions:
    names = list(map(unescape, declared.split(",")))
    numbers = {name: number for number, name in enumerate(names)}
    if unknown := set(words) - numbers.keys():
        raise FileError(f"{min(unknown)!r:.40} is not among the actions {declared!r:.60}")
    return Actions(len(names), None if are_numbers(names) else names, numbers)


def are_numbers(names: Sequence[str]) -> bool:
    """Say whether names are just 0, 1, 2 and so on, and thus no names at all."""
    return all(name == str(number) for number, name in enumerate(names))


def _sorted(words: Collection[str]) -> Actions:
    names = sorted(words, key=lambda word: (re.sub(r"\d+", lambda n: n[0].zfill(20), word), word))
    return Actions(len(names), names, {name: number for number, name in enumerate(names)})


def _probability(text: str) -> float:
    is_decimal = _DECIMAL.fullmatch(text)  # far quicker as a float
    chance = float(text) if is_decimal else parse_fraction(text.strip())
    if not 0 <= chance <= 1.00001:
        raise FileError(f"{text.strip()!r:.40} is not a probability")
    return float(chance)
