"""How a request is answered on any table, and which route its rows take."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

from exactbayes.errors import UsageError
from exactbayes.sources.arrays import ARRAYS, declared_categories
from exactbayes.sources.columns import listed
from exactbayes.sources.engines.fetch import fetch
from exactbayes.sources.engines.in_memory import reduce_rows, usable_rows
from exactbayes.sources.engines.selection import Selection, as_number
from exactbayes.sources.engines.sums import comoments
from exactbayes.sources.engines.sums.aggregate import aggregate
from exactbayes.sources.engines.sums.forms import has_form
from exactbayes.sources.engines.sums.query import NeedsRowsError
from exactbayes.sources.engines.table import Need, Table, distinct
from exactbayes.sources.engines.tally import REPEATS, repetition, sorted_by_labels, tally
from exactbayes.sources.engines.units import by_unit
from exactbayes.sources.engines.where import grammar
from exactbayes.sources.request import Options, Reduction, Request, Rows
from exactbayes.statistics import OUTCOME, Input

T = TypeVar("T")
MOST_VALUES, MOST_STRINGS = 1 << 24, 1 << 21  # of a file, to hold in memory


class TableSource:
    """A source whose inputs are named columns. A subclass says how to open them."""

    def read(self, needs: Sequence[Need], options: Options, work: Callable[[Table], T]) -> T:
        """What `work` makes of the table, which stays open for that long."""
        raise NotImplementedError

    def reduce(self, request: Request) -> Reduction:
        return self._selected(request, _reduce)

    def rows(self, request: Request) -> Rows:
        return self._selected(request._replace(by=None), usable_rows)

    def levels(self, request: Request, wanted: Input) -> tuple[Any, ...]:
        def found(selection: Selection) -> tuple[Any, ...]:
            columns = selection.columns(wanted)
            if not wanted.categorical:
                return tuple(column.name for column in columns)
            if declared := declared_categories(columns[0].dtype):
                return declared
            labels = selection.table.labels(columns[0], distinct(selection.frame, selection.raw(columns[0])))
            return ARRAYS.levels(request._replace(given={wanted.name: labels}), wanted)

        return self._selected(request, found)

    def _selected(self, request: Request, work: Callable[[Selection], T]) -> T:
        return self.read(list(_needs(request)), request.options, lambda table: work(Selection(table, request)))


def _needs(request: Request) -> Iterator[Need]:
    for wanted in request.inputs:
        given = request.given[wanted.name]
        numeric = not wanted.categorical and wanted.support is not OUTCOME
        truth = wanted.support is OUTCOME and request.options.success is None
        for name in listed(given) if wanted.many else [given]:
            if isinstance(name, float) and not wanted.many:  # 1.0 is never the column that is numbered 1
                continue
            is_value = as_number(_name(name, wanted.name)) is not None
            optional = is_value and not (wanted.many or wanted.categorical)
            hint = f" (name the column to use with {name}= or --{name})" * (name == wanted.name)
            yield Need(name, optional, numeric, wanted.support.whole, truth, hint, not wanted.categorical)
    options = request.options
    yield from (Need(_name(name, "by")) for name in listed(request.by))
    yield from (Need(name) for name in (options.unit, options.time) if name is not None)
    yield from grammar.needs(options.where)


def _name(name: Any, role: str) -> Any:
    if not isinstance(name, str) and as_number(name) is None:
        raise UsageError(f"with a table, {role} must name a column, but it is a {type(name).__name__}")
    return name


def _reduce(selection: Selection) -> Reduction:
    notes = selection.notes()
    if selection.request.options.unit is None or selection.needs_order:  # which refuses units
        reduction = _route(selection)
    else:
        units, skipped, note = by_unit(selection)
        reduction, notes = _route(units)._replace(skipped=skipped), (*notes, note)
    if not (reduction.used or reduction.skipped) and selection.request.options.where:
        notes = (*notes, f"No row meets the condition {selection.request.options.where!r}.")
    return reduction._replace(notes=notes)


def _route(selection: Selection) -> Reduction:
    table = selection.table
    if selection.needs_order or (table.in_memory and _suits_numpy(selection)):
        return reduce_rows(selection)
    if reduction := tally(selection):
        return reduction
    if table.ordered and any(len(levels) > comoments.MOST_COLUMNS for levels in selection.request.levels.values()):
        return reduce_rows(selection)  # a query would need a sum for each category, or each pair of columns
    if _is_mostly_groups(selection):
        keys = selection.keys()
        rows = sorted_by_labels(selection.frame.select(keys), selection, keys if _has_text_labels(selection) else ())
        with selection.naming_faults():
            return ARRAYS.reduce(selection.for_arrays(fetch(rows)))
    if all(map(has_form, selection.sample_terms())):
        try:
            return aggregate(selection)
        except NeedsRowsError:
            if not table.ordered:
                raise
    if not table.ordered:
        raise UsageError("this model cannot run inside an engine; bring the columns into a frame or a file first")
    return reduce_rows(selection)


def _is_mostly_groups(selection: Selection) -> bool:
    """Whether a short file has so many groups that its rows are quicker to fetch than an engine's sums of them."""
    if not selection.by or any(map(selection.is_worded, selection.varying)):
        return False
    if _has_text_labels(selection):  # each row then costs a Python string
        most_rows, most_repeats = MOST_STRINGS, 1.01
    else:
        most_rows, most_repeats = MOST_VALUES // len(selection.keys()), REPEATS
    return selection.table.holds_at_most(most_rows) and repetition(selection.frame, selection.by_keys) < most_repeats


def _has_text_labels(selection: Selection) -> bool:
    return any(column.is_text for column in selection.by)


def _suits_numpy(selection: Selection) -> bool:
    """NumPy works on a frame's own memory and beats its group-by, except on Polars's text."""
    has_text = any(column.is_text for column in selection.table.columns.values())
    return not (selection.frame.implementation.is_polars() and has_text)
