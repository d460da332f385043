"""Protocols as SDIMACS and QDIMACS files. A universal variable is read as a fair coin."""

import re
from collections.abc import Iterator
from decimal import Decimal
from fractions import Fraction
from itertools import groupby
from pathlib import Path

from automata.errors import FileError, OutplayError
from automata.files.disk import PathLike, read_text, write_text
from automata.game import Game
from hardness.protocol import MERLIN, ArthurMerlinGame, read_share
from hardness.verifiers import MAX_VARIABLE

_FAIR = Fraction(1, 2)
_HEADER = re.compile(r"p\s+cnf\s+([0-9]{1,18})\s+([0-9]{1,18})(?:\s+c\b.*)?", re.IGNORECASE)
_WHOLE_NUMBER = re.compile(r"[-+]?[0-9]{1,18}")
_GLUED_LINES = re.compile(r"(?<!\S)0(?=[aerc](?:\s|$))")


def read(path: PathLike) -> ArthurMerlinGame:
    """Return the protocol in a file of either format."""
    return parse(read_text(path))


def parse(text: str) -> ArthurMerlinGame:
    """Return the protocol in SDIMACS, QDIMACS or plain DIMACS text.

    A variable that is used but not quantified is Merlin's, and is sent first.

    >>> parse("p cnf 2 2\\nr 0.3 1 0\\ne 2 0\\n1 2 0\\n-1 -2 0")
    ArthurMerlinGame(1 coin, 1 Merlin bit, 2 checks)
    """
    lines = _content_lines(text)
    header_line, header = next(lines, (1, ""))
    if not (counts := _HEADER.fullmatch(header)):
        raise FileError(
            f"line {header_line}: expected 'p cnf VARIABLES CLAUSES', not {header[:40]!r}"
        )
    body = _Body(int(counts[1]))
    for number, line in lines:
        try:
            body.take_line(number, line)
        except OutplayError as error:
            raise FileError(f"line {number}: {error}") from None
    if body.open_since:
        kind = "quantifier" if body.quantifier else "clause"
        raise FileError(f"line {body.open_since}: this {kind} has no closing 0")
    if len(body.clauses) != int(counts[2]):
        raise FileError(
            f"line {header_line}: the header announces {counts[2]} clauses, "
            f"but the file has {len(body.clauses)}"
        )
    free = {abs(literal) for clause in body.clauses for literal in clause} - body.bits.keys()
    return ArthurMerlinGame(dict.fromkeys(sorted(free), MERLIN) | body.bits, body.clauses)


def _content_lines(text: str) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(text.split("\n"), 1):
        line = raw.strip()
        if line.startswith("%"):
            return
        if line and line[0] not in "cC#":
            yield number, line


class _Body:
    """Takes the words after the header. Statements end with 0, wherever the lines end."""

    def __init__(self, n_variables: int) -> None:
        self.n_variables = min(n_variables, MAX_VARIABLE)
        self.bits: dict[int, Fraction | str] = {}
        self.clauses: list[list[int]] = []
        self.open_since = 0
        """The line on which the unfinished statement began, or 0."""
        self.quantifier = ""
        self._sender: Fraction | str | None = None
        self._literals: list[int] = []
        self._quantified_on: dict[int, int] = {}
        self._quantifiers: set[str] = set()

    def take_line(self, number: int, line: str) -> None:
        for word in _GLUED_LINES.sub("0 ", line.lower()).split():
            if self.quantifier and self._sender is None:
                self._sender = read_share(word, "the chance after r")
            elif _WHOLE_NUMBER.fullmatch(word):
                self._take_number(int(word), number)
            elif word in ("a", "e", "r"):
                self._open_quantifier(word, number)
            elif word == "c" or word.startswith("#"):
                return
            else:
                raise FileError(f"expected a whole number or one of e, r and a, not {word[:40]!r}")

    def _open_quantifier(self, letter: str, line: int) -> None:
        if self.open_since:
            raise FileError(f"{letter} comes before the 0 that closes line {self.open_since}")
        if self.clauses:
            raise FileError(f"{letter} comes after a clause, but quantifiers must come first")
        self._quantifiers.add(letter)
        if {"a", "r"} <= self._quantifiers:
            raise FileError("a is mixed with r, but a PTA cannot minimise: it only tosses coins")
        self.quantifier, self.open_since = letter, line
        senders: dict[str, Fraction | str] = {"e": MERLIN, "a": _FAIR}
        self._sender = senders.get(letter)

    def _take_number(self, literal: int, line: int) -> None:
        if abs(literal) > self.n_variables:
            raise FileError(f"variable {abs(literal)} is above the header's {self.n_variables}")
        if literal == 0:
            if not self.quantifier:
                self.clauses.append(self._literals)
            self._literals, self.quantifier, self.open_since = [], "", 0
        elif self.quantifier:
            self._quantify(literal, line)
        else:
            self._literals.append(literal)
            self.open_since = self.open_since or line

    def _quantify(self, variable: int, line: int) -> None:
        unclosed = f"; does line {self.open_since} lack its closing 0?" * (line > self.open_since)
        if variable < 0:
            raise FileError(f"a quantified variable has no sign, but here is {variable}{unclosed}")
        if variable in self.bits:
            first = self._quantified_on[variable]
            raise FileError(
                f"variable {variable} is quantified twice, first on line {first}{unclosed}"
            )
        assert self._sender is not None
        self.bits[variable], self._quantified_on[variable] = self._sender, line


def write(thing: object, path: PathLike, game: Game | None = None) -> None:
    """Write a protocol; a diagram or circuit becomes clauses that keep the value."""
    if not isinstance(thing, ArthurMerlinGame):
        raise FileError(f"this format holds an ArthurMerlinGame, not {thing!r:.60}")
    protocol = thing.as_cnf()
    suffix = Path(path).suffix.lower()
    is_plain = suffix in (".cnf", ".dimacs")
    if is_plain and protocol.n_coins:
        raise FileError("plain DIMACS has no coins; save as .sdimacs")
    lines = [f"p cnf {max(protocol.variables, default=0)} {len(protocol.checks)}"]
    bits = zip(protocol.variables, protocol.chances, strict=True)
    for chance, block in groupby(() if is_plain else bits, key=lambda bit: bit[1]):
        variables = " ".join(str(variable) for variable, _ in block)
        lines.append(f"{_quantifier(chance, suffix == '.qdimacs')} {variables} 0")
    for clause in protocol.checks:
        assert isinstance(clause, tuple)
        lines.append(" ".join(map(str, (*clause, 0))))
    write_text(path, "\n".join(lines) + "\n")


def _quantifier(chance: Fraction | None, is_qbf: bool) -> str:
    if chance is None:
        return "e"
    if is_qbf:
        if chance != _FAIR:
            raise FileError(f"QDIMACS has only fair coins, not one of {chance}; save as .sdimacs")
        return "a"
    decimal = Decimal(chance.numerator) / chance.denominator
    return f"r {decimal:f}" if Fraction(decimal) == chance else f"r {chance}"
