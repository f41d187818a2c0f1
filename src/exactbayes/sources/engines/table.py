"""A table opened for one request: the columns it needs, under names that are safe in any query."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import narwhals as nw

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array
from exactbayes.sources.engines.fetch import TEXT, Frame, fetch
from exactbayes.sources.request import Options
from exactbayes.sources.values import BLANKS, BadValueError
from exactbayes.statistics import Factorized, factorize
from exactbayes.statistics.labels import choices, label_text

POSITION = "position"  # of a row in its source, from 0
NUMERAL = r"^[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?$"
UNREADABLE = math.inf  # stands for text that is no number, since no input allows it


class UnknownColumnError(DataError):
    """A table lacks a column that was asked for."""


class Need(NamedTuple):
    """A column that a request names."""

    name: Any
    optional: bool = False  # without such a column, the name is itself a value
    numeric: bool = False  # its text is to be read as numbers
    whole: bool = False
    truth: bool = False  # its text is to be read as true or false
    hint: str = ""  # for when there is no such column
    is_input: bool = False  # and not a label, or something that rows are chosen by


class Column(NamedTuple):
    name: str  # as the table spells it
    key: str  # in the frame
    dtype: Any
    parsed: str | None = None  # the key of its text read as numbers, where the frame holds that

    @property
    def is_text(self) -> bool:
        return self.dtype in TEXT

    @property
    def is_number(self) -> bool:
        return self.dtype.is_numeric() or self.dtype == nw.Boolean

    def text(self) -> nw.Expr:
        return nw.col(self.key).cast(nw.String).str.strip_chars()

    def is_blank(self) -> nw.Expr:
        if self.is_text:
            return nw.col(self.key).is_null() | self.text().str.to_lowercase().is_in(sorted(BLANKS))
        return (self.number() if self.is_number else nw.col(self.key)).is_null()

    def number(self) -> nw.Expr:
        """Doubles on every engine, null where blank."""
        raw = nw.col(self.parsed or self.key)
        if self.parsed or self.dtype.is_integer():
            return raw.cast(nw.Float64)
        if self.dtype == nw.Boolean:
            return raw.cast(nw.Int32).cast(nw.Float64)
        if self.is_number:
            return raw.cast(nw.Float64).fill_nan(None)
        read = nw.when(self.text().str.contains(NUMERAL)).then(self.text()).cast(nw.Float64)
        return nw.coalesce(read, nw.when(~self.is_blank()).then(UNREADABLE))


@dataclass(frozen=True)
class Table:
    """Files subclass this to say where a value stands and what their labels mean."""

    frame: Frame
    columns: Mapping[Any, Column]  # by the name that the request uses
    ordered: bool
    options: Options
    notes: tuple[str, ...] = ()

    @property
    def in_memory(self) -> bool:
        return isinstance(self.frame, nw.DataFrame)

    @property
    def is_text(self) -> bool:
        """Whether it is read from a file with no types."""
        return False

    def holds_at_most(self, rows: int) -> bool:
        """Whether the table is on this machine, and seems without a scan to be no longer than that."""
        return False

    def labels(self, column: Column, values: Any) -> Factorized:
        return Factorized(*factorize(values))

    def explain(self, column: Column, error: BadValueError, position: int | None) -> str:
        place = "in some row" if position is None else f"in row {position:,} (counting from 0)"
        return f"column {column.name!r} is {error.shown} {place}, but it must be {error.rule}"


def distinct(frame: Frame, values: nw.Expr) -> Array:
    return fetch(frame.select(value=values).drop_nulls().unique())["value"]


def find(name: Any, names: Sequence[Any]) -> list[int]:
    """Where a column stands: by its exact name or, failing that, whatever the letter case and spaces."""
    exact = [at for at, known in enumerate(names) if known == name]
    if exact or not isinstance(name, str):
        return exact
    return [at for at, known in enumerate(names) if loose(known) == loose(name)]


def loose(name: Any) -> str:
    return " ".join(label_text(name).casefold().split())


def locate(needs: Sequence[Need], names: Sequence[Any], table: str, hint: str = "") -> dict[Any, int]:
    """The place of each needed column among the `names` of a table."""
    places = {}
    for need in needs:
        found = find(need.name, names)
        if len(found) > 1:
            raise DataError(f"{table} has {len(found)} columns that {need.name!r} could mean; rename one")
        if found:
            places[need.name] = found[0]
        elif not need.optional:
            raise UnknownColumnError(
                f"{table} has no column {need.name!r}{hint or need.hint}; {choices(str(need.name), names)}"
            )
    return places
