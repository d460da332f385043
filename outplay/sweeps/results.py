"""A sweep's CSV file: one line a run, added as soon as the run ends."""

import csv
import io
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from automata.errors import FileError
from automata.files.disk import PathLike, naming, write_text
from outplay.sweeps.runs import OUTCOMES, SETTINGS


class Results:
    """The rows so far. Opening a file that another plan or program wrote is refused."""

    def __init__(self, path: PathLike, fingerprint: str, timings: bool) -> None:
        self.path, self.fingerprint = Path(path), fingerprint
        self.columns = [*SETTINGS, *OUTCOMES, *(["seconds"] if timings else []), "plan"]
        self.rows: dict[int, list[str]] = {}
        with naming(path):
            if self.path.exists() and self.path.stat().st_size:
                self._read()

    def _read(self) -> None:
        # What follows the last line end was torn by a kill, perhaps inside a character.
        whole_lines = self.path.read_bytes().rpartition(b"\n")[0].decode("utf-8-sig")
        try:
            header, *rows = [*filter(any, csv.reader(whole_lines.splitlines()))] or [[]]
        except csv.Error as error:
            raise FileError(f"this is not the output of a sweep ({error})") from None
        if header != self.columns and set(header) ^ set(self.columns) == {"seconds"}:
            choice = "with" if "seconds" in header else "without"
            raise FileError(f"this was begun {choice} timings; go on that way, or name a new file")
        is_ours = header == self.columns and all(
            len(row) == len(header) and row[0].isdecimal() and row[-1] == self.fingerprint
            for row in rows
        )
        if not is_ours:
            raise FileError("this is not the output of this plan, so it stays; name a new file")
        self.rows = {int(row[0]): row for row in rows}

    def add(self, row: dict[str, Any]) -> None:
        """Append a row in one write."""
        cells = [_cell((row | {"plan": self.fingerprint}).get(column)) for column in self.columns]
        self.rows[row["run"]] = cells
        with naming(self.path), self.path.open("ab") as file:
            file.write(_lines([cells]).encode())

    def rewrite(self) -> None:
        """Replace the file with the header and the rows in order, all or nothing."""
        write_text(
            self.path, _lines([self.columns, *map(self.rows.__getitem__, sorted(self.rows))])
        )

    def table(self) -> list[dict[str, str]]:
        """Return the rows in order, by column."""
        return [dict(zip(self.columns, self.rows[run], strict=True)) for run in sorted(self.rows)]


def _cell(value: object) -> str:
    if isinstance(value, str):
        line = " ".join(value.split())
        # A spreadsheet would run text that begins like a formula.
        return f"'{line}" if line.startswith(("=", "+", "-", "@")) else line
    if isinstance(value, float):
        return f"{value + 0:.10g}"
    return "" if value is None else str(value)


def _lines(rows: Iterable[list[str]]) -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()
