"""The form of JSON that people write: for each state, what it plays and where it goes next."""

from collections.abc import Sequence
from typing import Any

from automata.automaton import Automaton
from automata.errors import FileError
from automata.files.documents import type_of
from automata.names import find_action, label
from automata.pta import SparseRows

_TABLES = ("transitions", "outputs", "bias", "state_names", *SparseRows._fields)


def from_tables(automaton: Automaton, document: dict[str, Any]) -> dict[str, Any]:
    """Rewrite an automaton's document state by state. With no names, numbers stand in."""
    states = [label(automaton.state_names, state) for state in range(automaton.n_states)]
    if automaton.state_names and _are_numbers(states):
        return document  # read back, these names would pass for none
    ours, theirs, kind = automaton.our_actions, automaton.their_actions, document["type"]

    def by_action(names: Sequence[str] | None, row: list[Any]) -> Any:
        return dict(zip(names, row, strict=True)) if names else row

    def plays(state: int) -> Any:
        if kind != "dfa":
            return by_action(theirs, document["bias"][state].tolist())
        output = int(document["outputs"][state])
        return theirs[output] if theirs else output

    def after(state: int, action: int) -> Any:
        if kind == "pta":
            row = state * automaton.n_ours + action
            entries = range(*document["offsets"][row : row + 2])
            return {states[document["targets"][e]]: document["probabilities"][e] for e in entries}
        target = document["transitions"][state, action]
        return by_action(theirs, [states[q] for q in target]) if target.ndim else states[target]

    start = document["start"]
    header = {field: value for field, value in document.items() if field not in _TABLES}
    if theirs or automaton.n_theirs == 2:
        header.pop("n_theirs", None)
    if ours and not theirs:
        header["their_actions"] = None
    if isinstance(start, int):
        header["start"] = states[start]
    else:
        header["start"] = {
            name: chance for name, chance in zip(states, start, strict=True) if chance
        }
    actions = range(automaton.n_ours)
    return header | {
        "states": {
            name: {"plays": plays(q), "next": by_action(ours, [after(q, a) for a in actions])}
            for q, name in enumerate(states)
        }
    }


def to_tables(document: dict[str, Any]) -> dict[str, Any]:
    """Rewrite a document that lists ``states`` as the tables that the constructors take."""
    reader = _StateReader(document)
    plays, transitions = [], []
    for name, state in reader.states.items():
        try:
            if not isinstance(state, dict) or state.keys() - {"note"} != {"plays", "next"}:
                raise FileError('it needs the two fields "plays" and "next"')
            plays.append(reader.plays(state["plays"]))
            transitions.append(
                [
                    reader.after(row)
                    for row in _per_action(state["next"], reader.ours, "our_actions")
                ]
            )
        except FileError as error:
            raise FileError(f"state {name!r:.40}: {error}") from None
    tables = {
        "transitions": transitions,
        "outputs" if reader.kind == "dfa" else "bias": reader.table_of(plays),
        "state_names": None if _are_numbers(list(reader.states)) else list(reader.states),
    }
    if clash := document.keys() & set(_TABLES):
        raise FileError(f'give either "states" or "{min(clash)}", not both')
    header = {field: value for field, value in document.items() if field != "states"}
    return header | tables | {"start": reader.start(), "their_actions": reader.theirs}


class _StateReader:
    """Looks up the names that a document's states use."""

    def __init__(self, document: dict[str, Any]) -> None:
        self.document, self.kind, self.states = document, type_of(document), document["states"]
        if self.kind not in ("dfa", "psa", "joint-psa", "pta"):
            raise FileError(f'a {self.kind} has no field "states"')
        if not isinstance(self.states, dict) or not self.states:
            raise FileError('"states" must be an object with an entry for each state')
        self.number_of = {name: number for number, name in enumerate(self.states)}
        self.ours = _action_names(document.get("our_actions"), "our_actions")
        self.theirs = _action_names(document.get("their_actions", self.ours), "their_actions")

    def state(self, name: Any) -> int:
        if not isinstance(name, str | int) or str(name) not in self.number_of:
            raise FileError(f"there is no state {name!r:.40}")
        return self.number_of[str(name)]

    def chances(self, value: Any) -> Any:
        """Read a state, or for a PTA also ``{state: probability}``."""
        if self.kind == "pta" and isinstance(value, dict):
            return {self.state(name): chance for name, chance in value.items()}
        return self.state(value)

    def start(self) -> Any:
        # The first state would be a poor default, since tools reorder the keys of an object.
        if "start" not in self.document and len(self.states) > 1:
            raise FileError('"start" must name the first round\'s state')
        try:
            return self.chances(self.document.get("start", next(iter(self.states))))
        except FileError as error:
            raise FileError(f"start: {error}") from None

    def after(self, value: Any) -> Any:
        if self.kind != "joint-psa":
            return self.chances(value)
        return [self.state(name) for name in _per_action(value, self.theirs, "their_actions")]

    def plays(self, value: Any) -> dict[int, Any]:
        """Return ``{action: probability}``."""
        if isinstance(value, list):
            chances = dict(enumerate(value))
        elif isinstance(value, dict):
            chances = _by_number(value, self.theirs, "their_actions")
        elif isinstance(value, float):
            chances = {0: 1 - value, 1: value}
        else:
            chances = {_action(value, self.theirs, "their_actions"): 1}
        if self.kind == "dfa" and [chance for chance in chances.values() if chance] != [1]:
            raise FileError('a dfa plays one action; for chances make the type "psa"')
        return chances

    def table_of(self, plays: list[dict[int, Any]]) -> list[Any]:
        if self.kind == "dfa":
            return [next(action for action in row if row[action]) for row in plays]
        width = max(len(self.theirs or ()), *(max(row, default=0) + 1 for row in plays))
        if not self.theirs and not any(isinstance(s["plays"], list) for s in self.states.values()):
            width = max(width, 2)  # as with a DFA, it may have an action that it never plays
        return [[row.get(action, 0) for action in range(width)] for row in plays]


def _are_numbers(names: list[str]) -> bool:
    return all(name == str(number) for number, name in enumerate(names))


def _action_names(names: Any, field: str) -> list[str] | None:
    if names is not None and not (isinstance(names, list) and names):
        raise FileError(f'"{field}" must be a list of names')
    return names and list(map(str, names))


def _action(word: Any, names: list[str] | None, field: str) -> int:
    action = find_action(word, names) if names and isinstance(word, str) else None
    digits = str(word)
    if action is None and digits.isdecimal() and len(digits) < 5:
        action = int(digits)
    if action is None or (names and action >= len(names)):
        known = (
            f"not among {field} {names}" if names else f'named, so "{field}" must list the names'
        )
        raise FileError(f"the action {word!r:.40} is {known}")
    return action


def _by_number(entries: dict[str, Any], names: list[str] | None, field: str) -> dict[int, Any]:
    numbered = {_action(word, names, field): value for word, value in entries.items()}
    if len(numbered) < len(entries):
        raise FileError(f"two of {list(entries)} name the same action")
    return numbered


def _per_action(entries: Any, names: list[str] | None, field: str) -> list[Any]:
    """Read a list in the order of the actions, or an object with an entry for each."""
    if not isinstance(entries, list | dict):
        raise FileError(f"{entries!r:.40} must have an entry for each of {field}")
    numbered = (
        _by_number(entries, names, field) if isinstance(entries, dict) else dict(enumerate(entries))
    )
    for action in range(max(len(names or ()), len(numbered))):
        if action not in numbered:
            raise FileError(f"there is no next state for the action {label(names, action)!r}")
    return [numbered[action] for action in range(len(numbered))]
