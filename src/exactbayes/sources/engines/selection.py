"""A request bound to a table: the rows that it keeps, and its inputs as expressions."""

from __future__ import annotations

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from numbers import Real as Number
from typing import Any, NoReturn, TypeAlias, TypeVar

import narwhals as nw
import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics import elementwise
from exactbayes.numerics.caching import cached_property
from exactbayes.sources.arrays import ARRAYS
from exactbayes.sources.checks import check_number
from exactbayes.sources.columns import listed
from exactbayes.sources.engines.fetch import Frame, fetch
from exactbayes.sources.engines.table import POSITION, UNREADABLE, Column, Table, distinct
from exactbayes.sources.engines.where import grammar
from exactbayes.sources.request import Request
from exactbayes.sources.values import BadValueError, is_named, meanings
from exactbayes.statistics import OUTCOME, Input, Term
from exactbayes.statistics.labels import choices, label_text

T = TypeVar("T")
Values: TypeAlias = dict[str, list[nw.Expr]]  # by input's name
SAMPLE = 10_000  # rows that an engine looks at to choose a route


class Selection:
    def __init__(self, table: Table, request: Request) -> None:
        self.table, self.request = table, request
        for column in table.columns.values():
            if column.dtype.is_nested():
                raise DataError(f"column {column.name!r} holds lists or records, but it must hold one value a row")
        condition = request.options.where
        self.frame: Frame = table.frame.filter(grammar.condition(condition, table)) if condition else table.frame
        self.by = [table.columns[name] for name in listed(request.by)]
        self.by_keys = list(dict.fromkeys(column.key for column in self.by))
        self.varying = [wanted for wanted in request.inputs if self.columns(wanted)]
        fixed = [wanted for wanted in request.inputs if wanted not in self.varying]
        self.constants = {wanted.name: float(request.given[wanted.name]) for wanted in fixed}
        for wanted in fixed:
            check_number(self.constants[wanted.name], wanted)

    def columns(self, wanted: Input) -> list[Column]:
        """The columns of an input: none where a number stands for every row."""
        given = self.request.given[wanted.name]
        names = listed(given) if wanted.many else [given]
        return [
            self.table.columns[name] for name in names if not isinstance(name, float) and name in self.table.columns
        ]

    def sample_terms(self) -> list[Term]:
        """The terms of a made-up row, for their traits."""
        row = {w.name: (1.0,) * len(self.columns(w)) if w.many else 1.0 for w in self.request.inputs}
        row.pop("weights", None)
        return list(self.request.terms(elementwise, **row).values())

    @cached_property
    def needs_order(self) -> bool:
        return self.request.each_row or any(term.needs_order for term in self.sample_terms())

    def is_worded(self, wanted: Input) -> bool:
        """Whether an input's values are few, and looked up one by one rather than read as numbers."""
        is_spelled = wanted.support is OUTCOME and not all(column.is_number for column in self.columns(wanted))
        return is_spelled or is_named(wanted, self.request)

    def raw(self, column: Column) -> nw.Expr:
        return nw.col(column.key).cast(nw.String) if column.is_text else nw.col(column.key)

    def key(self, wanted: Input, column: Column) -> str:
        """What to fetch of a column, for the array source to read."""
        return column.key if self.is_worded(wanted) else column.parsed or column.key

    def keys(self) -> list[str]:
        inputs = [self.key(wanted, column) for wanted in self.varying for column in self.columns(wanted)]
        return list(dict.fromkeys([*self.by_keys, *inputs]))

    def for_arrays(self, data: Mapping[str, Any]) -> Request:
        """The request with fetched `keys` in place of the columns' names."""
        given: dict[str, Any] = dict(self.constants)
        for wanted in self.varying:
            columns = self.columns(wanted)
            arrays = [data[self.key(wanted, column)] for column in columns]
            if wanted.categorical:
                arrays = [self.table.labels(columns[0], arrays[0])]
            given[wanted.name] = np.column_stack(arrays) if wanted.many else arrays[0]
        if not self.varying:
            length = len(next(iter(data.values())))
            given = {name: np.full(length, value) for name, value in given.items()}
        by = {column.name: self.table.labels(column, data[column.key]) for column in self.by}
        return self.request._replace(given=given, by=by or None)

    def on_arrays(self, work: Callable[[Request], T], data: Mapping[str, Any]) -> T:
        """Run the array source on fetched rows. Its errors come out in the table's words."""
        request = self.for_arrays(data)
        try:
            return work(request)
        except BadValueError as error:
            raise self._explained(error, request.given, data) from None

    def _explained(self, error: BadValueError, given: Mapping[str, Any], data: Mapping[str, Any]) -> DataError:
        wanted = next(wanted for wanted in self.request.inputs if wanted.name == error.name)
        if error.index is None or wanted not in self.varying:
            return DataError(f"{error.name} is {error.shown}, but it must be {error.rule}")
        at = list(given[wanted.name][error.index]).index(error.value) if wanted.many else 0
        position = int(data[POSITION][error.index]) if POSITION in data else None
        if position is None and self.table.in_memory:
            position = error.index
        return DataError(self.table.explain(self.columns(wanted)[at], error, position))

    @contextmanager
    def naming_faults(self) -> Iterator[None]:
        """For work on arrays that do not say where in the table their values stand."""
        try:
            yield
        except BadValueError:
            self.raise_first_fault()

    def raise_first_fault(self) -> NoReturn:
        """Have the engine find a row that breaks a rule, and the array source say which."""
        frame = self.frame if self.table.in_memory else self.frame.filter(self.is_bad(self.values)).head(1)
        self.on_arrays(ARRAYS.rows, fetch(frame))
        raise DataError("the table changed while it was being read")

    @cached_property
    def values(self) -> Values:
        """The columns of each varying input as doubles: null where blank, and UNREADABLE where they are."""
        return {wanted.name: [self._value(wanted, c) for c in self.columns(wanted)] for wanted in self.varying}

    def _value(self, wanted: Input, column: Column) -> nw.Expr:
        if not self.is_worded(wanted):
            return column.number()
        spellings = distinct(self.frame, self.raw(column))
        labels = np.asarray(self.table.labels(column, spellings)) if wanted.categorical else spellings
        meant = defaultdict(list)
        for spelling, meaning in zip(spellings.tolist(), meanings(labels.tolist(), wanted, self.request), strict=True):
            if meaning == meaning and spelling == spelling and label_text(spelling):
                meant[UNREADABLE if meaning is None else meaning].append(spelling)
        cases = [nw.when(self.raw(column).is_in(words)).then(meaning) for meaning, words in meant.items()]
        return nw.coalesce(*cases, nw.when(nw.col(column.key).is_null()).then(nw.lit(None, nw.Float64)))

    def is_bad(self, values: Values) -> nw.Expr:
        """True in the rows at which the array source would raise; false or null in the others."""
        first: dict[str, Any] = {name: columns[0] for name, columns in values.items()}
        first |= {name: nw.lit(value) for name, value in self.constants.items()}
        faults = []
        for wanted in self.request.inputs:
            support, own = wanted.support, first[wanted.name]
            for column, value in zip(self.columns(wanted), values.get(wanted.name, ()), strict=True):
                is_even = support.lower == -support.upper
                faults += [value.abs() > support.upper] if is_even else [value < support.lower, value > support.upper]
                if support.whole and not (column.dtype.is_integer() or column.dtype == nw.Boolean):
                    small = value.clip(-(2.0**53), 2.0**53)  # some engines floor to a 64-bit integer
                    faults.append(small > small.floor())
            if wanted.at_most:
                faults.append(own > first[wanted.at_most])
            if wanted.needs:
                faults.append((own > 0) & (first[wanted.needs] == 0))
        return reduce(operator.or_, faults or [nw.lit(False)])

    def notes(self) -> tuple[str, ...]:
        outcomes = [w for w in self.varying if is_named(w, self.request) and not w.categorical]
        return (*self.table.notes, *(note for wanted in outcomes for note in self._absent_success(wanted)))

    def _absent_success(self, wanted: Input) -> list[str]:
        """A success that never occurs is a slip, unless the column holds one value, which may be failure."""
        column = self.columns(wanted)[0]
        for frame in (self.table.frame.head(SAMPLE), self.table.frame):
            seen = distinct(frame, nw.col(column.key)).tolist()
            if 1.0 in (found := meanings(seen, wanted, self.request)):
                return []
        others = sorted({label_text(label) for label, meaning in zip(seen, found, strict=True) if meaning == 0})
        success = self.request.options.success
        absent = f"{success!r} never occurs in column {column.name!r}"
        if len(others) > 1:
            raise DataError(f"the success value {absent}; {choices(str(success), others)}")
        return [f"The success value {absent}, so every row counts as a failure."]


def as_number(given: Any) -> float | None:
    """The number that stands for every row, if `given` is one or spells one."""
    try:
        number = float(given) if isinstance(given, (str, Number)) else math.nan
    except ValueError:
        return None
    return None if math.isnan(number) else number


def is_complete(values: Values) -> nw.Expr:
    return all_of(~value.is_null() for columns in values.values() for value in columns)


def all_of(conditions: Iterable[nw.Expr]) -> nw.Expr:
    return reduce(operator.and_, list(conditions) or [nw.lit(True)])
