"""Formulas over the recent history in disjunctive normal form, such as ``~u1 & v1 | u2``."""

import re
from typing import Any, NamedTuple

from automata.errors import LimitError, ModelError

MAX_TERMS = 10**4
_OR = re.compile(r"\|\|?|\N{LOGICAL OR}|\bor\b", re.IGNORECASE)
_AND = re.compile(r"&&?|\N{LOGICAL AND}|\band\b", re.IGNORECASE)
_LITERAL = re.compile(r"([~!\N{NOT SIGN}]|not\b)?\s*([uv])_?([0-9]{1,9})", re.IGNORECASE)


class Literal(NamedTuple):
    """Says that a side, ``u`` for ours or ``v`` for theirs, played ``move`` ``age`` rounds ago."""

    age: int
    side: str
    move: int

    def __str__(self) -> str:
        return f"{'' if self.move else '~'}{self.side}{self.age}"


class Formula:
    """An OR of terms, each an AND of literals, over the last ``length`` rounds.

    >>> str(Formula("(v1 and not u1) or U2", 2))
    '~u1 & v1 | u2'
    """

    def __init__(self, text: str, length: int) -> None:
        terms = _OR.split(text, MAX_TERMS)
        if len(terms) > MAX_TERMS:
            raise LimitError(f"the formula has more than the limit of {MAX_TERMS:,} terms")
        self._terms = [_read_term(term.strip(), length) for term in terms]
        self.term_size = max(map(len, self._terms))
        literals = [literal for term in self._terms for literal in term]
        self.our_depth, self.their_depth = (
            max((literal.age for literal in literals if literal.side == side), default=0)
            for side in "uv"
        )
        masks = ((self._mask(term, 0), self._mask(term, 1)) for term in self._terms)
        self._patterns = [(zeros | ones, ones) for zeros, ones in masks if not zeros & ones]

    def __call__(self, code: Any) -> Any:
        """Evaluate at one history or an array of them: ``our_depth`` bits, then theirs above."""
        holds = code < 0
        for mentioned, ones in self._patterns:
            holds |= code & mentioned == ones
        return holds

    def __str__(self) -> str:
        return " | ".join(" & ".join(map(str, term)) for term in self._terms)

    def _mask(self, term: list[Literal], move: int) -> int:
        first_bit = {"u": 0, "v": self.our_depth}
        return sum(1 << first_bit[side] + age - 1 for age, side, said in term if said == move)


def _read_term(text: str, length: int) -> list[Literal]:
    if text.startswith("(") and text.endswith(")"):
        text = text[1:-1]
    return sorted({_read_literal(word.strip(), length) for word in _AND.split(text)})


def _read_literal(word: str, length: int) -> Literal:
    found = _LITERAL.fullmatch(word)
    if not found:
        raise ModelError(
            f"the formula has {word!r:.40} where a literal such as u1 or ~v2 should be; "
            "write it as an OR of ANDs, as in '~u1 & v1 | u2'"
        )
    negation, side, age = found.groups()
    if not 1 <= int(age) <= length:
        raise ModelError(f"the formula has {word!r:.40}, but the rounds are 1 to {length} back")
    return Literal(int(age), side.lower(), int(not negation))
