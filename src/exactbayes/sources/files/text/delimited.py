"""CSV and its relatives. Python looks at a file's two ends, and DuckDB reads what lies between, strictly."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import narwhals as nw

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array
from exactbayes.sources.engines.fetch import fetch
from exactbayes.sources.engines.table import Need, locate
from exactbayes.sources.files.duck import literal
from exactbayes.sources.files.numerals import marks_of, number_sql
from exactbayes.sources.files.rims import rims
from exactbayes.sources.files.scan import Care, Reading, Scan
from exactbayes.sources.files.text import totals
from exactbayes.sources.files.text.body import Body, copy_bytes
from exactbayes.sources.files.text.closing import closing_lines
from exactbayes.sources.files.text.layout import Layout, find_layout, trimmed
from exactbayes.sources.files.text.marks import decimal_mark, marked
from exactbayes.sources.files.text.records import WHITESPACE, Record, even_out, is_aside, is_empty, records
from exactbayes.sources.request import Remembered
from exactbayes.sources.values import TRUTH_WORDS

HEAD = 1_000  # lines
TAIL = 1 << 14  # bytes
SHORT = 1 << 17  # bytes below the head, up to which a file is looked at whole


class EmptyFileError(DataError):
    """A file holds no rows."""


class Ends(NamedTuple):
    """What the top and the bottom of a file show."""

    layout: Layout
    places: dict[object, int]  # of the wanted columns
    width: int
    rows: list[Record]
    is_whole: bool  # whether those are all the rows
    start: int  # the bytes between which the rows lie
    stop: int
    is_plain: bool  # whether DuckDB can find the rows in the file as it is
    notes: tuple[str, ...]  # on the lines that are left out
    labelled: set[int]  # the columns, other than those in use, in which such a line is called a total
    header: bytes


def scan_delimited(path: Path, name: str, reading: Reading, line_word: str = "on line") -> Scan:
    try:
        ends = _ends(path, name, reading)
    except csv.Error as error:
        raise DataError(f"{name} cannot be read as a table: {error}") from None
    body, notes = _body(path, name, ends, reading)
    for at in () if ends.is_whole else ends.labelled:  # a file with a total at one end may have more, unseen
        for label in _cells(body, at, f"regexp_matches(text, {literal(totals.SUBTOTAL)})", 1, reading):
            raise totals.counts_twice(name, label.strip(), at)
    header = _deceptive_header(ends, reading)
    if reading.care is Care.TYPED and not ends.is_whole:
        # Outcomes are quicker to count than text. As a number, a header that recurs stops the read, as it should.
        kind, words = ("DOUBLE", {"0", "1"}) if header else ("BOOLEAN", set(TRUTH_WORDS))
        body = body._replace(types=dict.fromkeys(_outcomes(reading.needs, ends, words), kind))
    numeric = [need for need in reading.needs if need.numeric and need.name in ends.places]
    marks = {need.name: _mark(need, name, ends, body, reading) for need in numeric}
    # Telling an empty row means reading every column, so it is done only where one was seen.
    has_empty_rows = ends.width == 1 or any(row and is_empty(row) for row in ends.rows)
    is_filled = body.is_filled() if has_empty_rows else "true"
    if header and not body.types:
        is_filled += f" AND NOT {body.repeats(header)}"
    return Scan(
        name,
        body.reader(),
        names={wanted: str(ends.layout.names[at]) for wanted, at in ends.places.items()},
        values={wanted: f"f{at}" for wanted, at in ends.places.items()},
        numbers={wanted: number_sql(f"f{ends.places[wanted]}", mark) for wanted, mark in marks.items()},
        place=lambda index: f"{line_word} {body.line(index):,}",
        is_filled=is_filled,
        size=ends.stop,
        notes=ends.notes + notes,
        ends=rims(path, ends.start, ends.stop, ends.header),
    )


def _ends(path: Path, name: str, reading: Reading) -> Ends:
    with path.open(encoding="utf-8", newline="") as lines:
        raw_head = list(islice(lines, HEAD))
    head = [line.removeprefix("\ufeff") for line in raw_head]
    if not "".join(head).strip():
        raise EmptyFileError(f"{name} is empty")
    layout = find_layout(head, reading.needs, reading.options)
    places = locate(reading.needs, layout.names, name, _hint(layout))
    inputs = {places[need.name] for need in reading.needs if need.is_input and need.name in places}
    wanted, separator = totals.Wanted(places.values(), inputs), layout.separator
    start = _size(raw_head[: layout.body]) or _size(raw_head[:1]) - _size(head[:1])  # or just past a BOM
    is_whole = path.stat().st_size <= _size(raw_head) + SHORT
    tail = _lines_from(path, start, is_whole)
    rows = list(records(tail if is_whole else head[layout.body :], separator))
    rows += [] if is_whole else [next(records([line], separator)) for line in tail]
    closing = closing_lines(tail, rows, separator, _width(layout, rows), wanted, name)
    rows, below = rows[: len(rows) - closing.lines], tail[len(tail) - closing.lines :]
    notes, summed, header = closing.notes, closing.totals, "".join(head[layout.top : layout.body]).encode()
    if rows and (line := head[layout.body]).count('"') % 2 == 0 and totals.is_opening_total(rows[0], rows[1:], wanted):
        notes = (f"The opening row of totals in {name} was left out: {line.strip()[:60]!r}.", *notes)
        layout, start = layout._replace(body=layout.body + 1), start + _size([line])
        summed = [*summed, rows.pop(0)]
    width = _width(layout, rows)
    filled = [row for row in rows if not is_aside(row, width)]
    totals.refuse_inner_totals(filled, wanted, name)
    if is_whole:
        totals.refuse_unnamed_totals(filled, wanted, name)
    if (stop := path.stat().st_size - _size(below)) <= start:
        raise EmptyFileError(f"{name} has a header but no rows")
    is_plain = layout.top == 0 and layout.body <= reading.options.header and width == len(layout.names)
    is_plain &= layout.names[:1] != [""] and not "".join(below).strip("\r\n") and not raw_head[0].startswith('\ufeff"')
    labelled = {at for row in summed for at, cell in enumerate(row[:width]) if totals.INNER_TOTAL.search(cell)}
    labelled -= set(wanted.named)
    return Ends(layout, places, width, rows, is_whole, start, stop, is_plain, notes, labelled, header)


def _body(path: Path, name: str, ends: Ends, reading: Reading) -> tuple[Body, tuple[str, ...]]:
    """The file itself, or a copy of just its rows, or a copy with those evened out: the cheapest that will do."""
    separator, width, above = ends.layout.separator, ends.width, ends.layout.body
    is_uneven = (
        reading.care is Care.EVENED or separator == WHITESPACE or any(_is_uneven(row, width) for row in ends.rows)
    )
    if ends.is_plain and not is_uneven:
        return Body(path, separator, width, header=bool(above)), ()
    rows = copy_bytes(path, ends.start, ends.stop, reading.new_file())
    if not is_uneven:
        return Body(rows, separator, width, above), ()
    notes = even_out(rows, even := reading.new_file(), separator, width, name, above + 1)
    return Body(even, ",", width, above), notes


def _deceptive_header(ends: Ends, reading: Reading) -> dict[int, str]:
    """Files joined end to end repeat their header. If it would pass for an outcome, the cells that tell it from one.

    It does under `success`, where any word is a failure, and where the outcomes' column has a name such as "y".
    """
    if not reading.options.header:
        return {}
    names = [str(name).strip() for name in ends.layout.names]
    outcomes = [ends.places[need.name] for need in reading.needs if need.truth and need.name in ends.places]
    if reading.options.success is None and not any(names[at].lower() in TRUTH_WORDS for at in outcomes):
        return {}
    if ends.width == 1:  # a lone word may be a value, unless the values are numbers
        return {0: names[0]} if any(marks_of(row[0]) for row in ends.rows if row) else {}
    return {at: names[at] for at in {0, 1, *ends.places.values()}}


def _outcomes(needs: Sequence[Need], ends: Ends, words: set[str]) -> set[int]:
    """The columns that are wanted only as outcomes, and that hold only these words so far as is seen."""
    wanted = [(ends.places[need.name], need.truth) for need in needs if need.name in ends.places]
    places = {at for at, truth in wanted if truth} - {at for at, truth in wanted if not truth}
    return {at for at in places if {row[at].lower() for row in ends.rows if at < len(row)} <= {"", *words}}


def _mark(need: Need, name: str, ends: Ends, body: Body, reading: Reading) -> str:
    stated = reading.options.decimal
    if stated and not isinstance(stated, Remembered):
        return stated
    at, separator = ends.places[need.name], ends.layout.separator
    own = marked(row[at] for row in ends.rows if at < len(row))
    if not ends.is_whole and separator != "," and all(len(marks_of(text)) > 1 for text in own):
        own = marked(_cells(body, at, "contains(text, '.') OR contains(text, ',')", 100_000, reading))
    others = marked(cell for row in ends.rows[:200] for cell in row)
    return decimal_mark(own, others, separator, need.whole, f"{name}: column {str(ends.layout.names[at])!r}", stated)


def _cells(body: Body, at: int, condition: str, most: int, reading: Reading) -> Array:
    """The first cells of a column, from anywhere in the file, whose `text` meets a condition in SQL."""
    query = f"SELECT f{at} AS text FROM {body.reader()} WHERE {condition} LIMIT {most}"
    return fetch(nw.from_native(reading.connection.sql(query)))["text"]


def _size(lines: list[str]) -> int:
    return len("".join(lines).encode())


def _lines_from(path: Path, start: int, is_whole: bool) -> list[str]:
    """All the lines from a byte on, or only the last of them."""
    with path.open("rb") as file:
        file.seek(start if is_whole else path.stat().st_size - TAIL)
        data = file.read() if is_whole else re.sub(rb"^[^\r\n]*", b"", file.read())
    return io.StringIO(data.decode(), newline="").readlines()


def _hint(layout: Layout) -> str:
    has_numbers = any(isinstance(name, str) and marks_of(name) for name in layout.names)
    return " (if it has no header, use --no-header and number the columns from 1)" * has_numbers


def _width(layout: Layout, rows: list[Record]) -> int:
    """How many columns there are, not counting those at the end with no name and no value."""
    named = len(trimmed(layout.names))
    return named if named and all(is_empty(row[named:]) for row in rows if len(row) > named) else len(layout.names)


def _is_uneven(row: Record, width: int) -> bool:
    """Whether DuckDB would refuse a row, or take a comment for data."""
    if len(row) == width:
        return row[0][:1] in ("#", "-", "=") and is_aside(row, width)
    return bool(row) and (len(row) < width or not is_empty(row[width:]))
