"""CSV and its relatives. Python looks at a file's two ends, and DuckDB reads what lies between, strictly."""

from __future__ import annotations

import csv
import io
import os
import re
import shutil
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from exactbayes.errors import DataError
from exactbayes.sources.engines.table import Need, locate
from exactbayes.sources.files.closing import closing_lines
from exactbayes.sources.files.layout import Layout, find_layout, trimmed
from exactbayes.sources.files.numerals import marks_of, number_sql, proven_mark
from exactbayes.sources.files.records import (
    WHITESPACE,
    Record,
    even_out,
    is_aside,
    is_empty,
    line_of,
    records,
)
from exactbayes.sources.files.scan import Reading, Scan, literal, path_literal

HEAD = 1_000  # lines
TAIL = 1 << 14  # bytes


class EmptyFileError(DataError):
    """A file holds nothing at all."""


@dataclass
class Body:
    """Rows that DuckDB can read as they are."""

    path: Path
    separator: str
    width: int
    lines_above: int  # in the original file, but not in this one
    header: bool = False

    def reader(self) -> str:
        columns = ", ".join(f"f{at}: 'VARCHAR'" for at in range(self.width))
        return (
            f"read_csv({path_literal(self.path)}, auto_detect=false, header={self.header}, compression='none', "
            f"""delim={literal(self.separator)}, quote='"', escape='"', columns={{{columns}}})"""
        )

    def line(self, index: int) -> int:
        return self.lines_above + line_of(self.path, self.separator, index + self.header, self.width)


def scan_delimited(path: Path, name: str, reading: Reading, line_word: str = "on line") -> Scan:
    raw_head = read_head(path)
    head = [line.removeprefix("\ufeff") for line in raw_head]
    if not "".join(head).strip():
        raise EmptyFileError(f"{name} is empty")
    try:
        layout = find_layout(head, reading.needs, reading.options)
        start = len("".join(raw_head[: layout.body]).encode())
        tail, is_whole = _read_tail(path, start, len("".join(raw_head).encode()))
        sample = list(records(tail if is_whole else head[layout.body :], layout.separator))
        sample += [] if is_whole else [next(records([line], layout.separator)) for line in tail]
    except csv.Error as error:
        raise DataError(f"{name} cannot be read as a table: {error}") from None
    places = locate(reading.needs, layout.names, name, _hint(layout, head))
    width = _width(layout, sample)
    closing, notes = closing_lines(tail, sample, layout.separator, width, places.values(), name)
    stop = path.stat().st_size - len("".join(tail[len(tail) - closing :]).encode())
    if stop <= start:
        raise DataError(f"{name} has a header but no rows")

    rows = sample[: len(sample) - closing]
    is_bare = not "".join(tail[len(tail) - closing :]).strip("\r\n") and (width > 1 or not closing)
    if (
        layout.top == 0
        and layout.body <= 1
        and is_bare
        and width == len(layout.names)
        and not raw_head[0].startswith('\ufeff"')
    ):
        body = Body(path, layout.separator, width, 0, header=bool(layout.body))
    else:
        body = Body(_cut(path, start, stop, reading), layout.separator, width, layout.body)
    if reading.careful or layout.separator == WHITESPACE or any(_is_uneven(row, width) for row in rows):
        notes += even_out(body.path, copy := reading.new_file(), body.separator, width, name, body.lines_above + 1)
        body = Body(copy, ",", width, body.lines_above, body.header)

    numeric = {need.name: need for need in reading.needs if need.numeric and need.name in places}
    marks = _Marks(name, layout, body, rows, is_whole, reading)
    cells = " || ".join(f"coalesce(f{at}, '')" for at in range(width))
    return Scan(
        name,
        body.reader(),
        names={wanted: str(layout.names[at]) for wanted, at in places.items()},
        values={wanted: f"f{at}" for wanted, at in places.items()},
        numbers={n: number_sql(f"f{places[n]}", marks.of(need, places[n])) for n, need in numeric.items()},
        place=lambda index: f"{line_word} {body.line(index):,}",
        is_filled=f"trim({cells}) <> ''" if width == 1 or any(row and is_empty(row) for row in rows) else "true",
        notes=notes,
    )


def read_head(path: Path) -> list[str]:
    with path.open(encoding="utf-8", newline="") as lines:
        return list(islice(lines, HEAD))


def _read_tail(path: Path, start: int, seen: int) -> tuple[list[str], bool]:
    """The last lines, and whether they are all that follow `start`. Bytes up to `seen` are in the head."""
    begin = path.stat().st_size - TAIL
    is_whole = begin <= seen + 8 * TAIL
    with path.open("rb") as file:
        file.seek(start if is_whole else begin)
        data = file.read()
    data = data if is_whole else re.sub(rb"^[^\r\n]*", b"", data)
    return io.StringIO(data.decode(), newline="").readlines(), is_whole


def _hint(layout: Layout, head: list[str]) -> str:
    if "\0" in "".join(head[:2]):
        return " (it is not plain text; if it is UTF-16, use --encoding utf-16)"
    has_numbers = any(isinstance(name, str) and marks_of(name) for name in layout.names)
    return " (if it has no header, use --no-header and number the columns from 1)" * has_numbers


def _width(layout: Layout, sample: list[Record]) -> int:
    """How many columns there are, not counting those at the end with no name and no value."""
    named = len(trimmed(layout.names))
    return named if all(is_empty(row[named:]) for row in sample) else len(layout.names)


def _is_uneven(row: Record, width: int) -> bool:
    """Whether DuckDB would refuse a row, or take a comment for data."""
    if len(row) == width:
        return row[0][:1] in ("#", "-", "=") and is_aside(row, width)
    return bool(row) and (len(row) < width or not is_empty(row[width:]))


def _cut(path: Path, start: int, stop: int, reading: Reading) -> Path:
    with path.open("rb") as source, (copy := reading.new_file()).open("wb") as target:
        source.seek(start)
        shutil.copyfileobj(source, target, 1 << 20)
    os.truncate(copy, stop - start)
    return copy


@dataclass
class _Marks:
    """Finds the decimal mark of a column from its own values or, where they read both ways, from the file's."""

    name: str
    layout: Layout
    body: Body
    rows: list[Record]
    is_whole: bool
    reading: Reading

    def of(self, need: Need, at: int) -> str:
        if stated := self.reading.options.decimal:
            return stated
        own = [row[at] for row in self.rows if at < len(row)]
        if mark := proven_mark(own):
            return mark
        elsewhere = proven_mark(cell for row in self.rows[:200] for cell in row)
        if self.layout.separator == ",":
            return "," if elsewhere == "," else "."
        if not self.is_whole:
            marked = (
                f"SELECT DISTINCT f{at} FROM {self.body.reader()} WHERE contains(f{at}, '.') OR contains(f{at}, ',')"
            )
            own = [text for (text,) in self.reading.connection.sql(f"{marked} LIMIT 2000").fetchall()]
        unsure = [text for text in own if ("." in text or "," in text) and marks_of(text)]
        if mark := proven_mark(own) or elsewhere or self._by_custom(need, unsure):
            return mark
        raise DataError(
            f"{self.name}: column {str(self.layout.names[at])!r} holds {unsure[0].strip()!r}, which may have a decimal "
            "mark or a thousands mark; say which mark is the decimal one with --decimal . or --decimal , (decimal=)"
        )

    def _by_custom(self, need: Need, unsure: list[str]) -> str | None:
        """A count has no fraction. Without a separator that hints at decimal commas, a point is a point."""
        is_semicolon = self.layout.separator == ";"
        if need.whole and any(not text.strip().endswith("000") for text in unsure):
            return "," if is_semicolon else "."
        is_pointed = self.layout.separator not in (";", "\t") and all("." in text for text in unsure)
        return "." if is_pointed or not unsure else None
