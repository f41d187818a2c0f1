"""Numbers and arrays as a source. Every other source agrees with this one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import partial
from operator import itemgetter
from typing import Any

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.sources.blocks import blanked, reduce_blocks
from exactbayes.sources.checks import complete_rows
from exactbayes.sources.columns import as_given, matrix, own_names
from exactbayes.sources.request import Reduction, Request, Rows
from exactbayes.sources.values import BLANKS, as_column, numbers
from exactbayes.statistics import (
    APART,
    Coded,
    Grouping,
    Groups,
    Input,
    Stats,
    Terms,
    factorize,
)
from exactbayes.statistics.block import Block, by_cost, each_array
from exactbayes.statistics.formula import Given
from exactbayes.statistics.labels import MISSING, ROW, label_text
from exactbayes.statistics.stats import one_per_member


class Arrays:
    """`by` is one array of labels, a list of such arrays, or a mapping from names to them."""

    def reduce(self, request: Request) -> Reduction:
        columns, length = _columns(request)
        if length is None and request.by is None and not request.each_row:
            if all(value == value for value in columns.values()):
                complete_rows(request.inputs, columns, None)
                return Reduction(_each_stats(request, columns, APART), None, 1, 0)
            columns, length = _one_row(columns), 1
        groups, codes, length = _groups(request, length)
        if request.each_row:
            return _each_row(request, columns, groups, length)
        stats, used = reduce_blocks(request, Block(columns, length, codes, 0 if groups is None else len(groups)))
        return Reduction(stats, groups, used, length - used)

    @quiet
    def rows(self, request: Request) -> Rows:
        columns, length = _columns(request)
        if length is None and any(value != value for value in columns.values()):
            columns = _one_row(columns)
        places = np.arange(1 if length is None else length)
        if (keep := complete_rows(request.inputs, columns, 0)) is not None:
            columns = each_array(columns, itemgetter(keep))
        skipped = 0 if keep is None else int((~keep).sum())
        return Rows(each_array(columns, _copy), places, places if keep is None else places[keep], skipped)

    def levels(self, request: Request, wanted: Input) -> tuple[Any, ...]:
        given = request.given[wanted.name]
        if wanted.categorical:
            if declared := declared_categories(getattr(given, "dtype", None)):
                return declared
            column = as_column(given)
            return _without_blanks(factorize(column if column.ndim == 1 else column.ravel())[0].tolist())
        given = as_given(wanted, request)
        is_matrix = isinstance(given, np.ndarray) and given.ndim == 2 and given.size
        width = (given if is_matrix else matrix(wanted, request)).shape[-1]
        names = own_names(given) or ([given.name] if isinstance(getattr(given, "name", None), str) else [])
        return tuple(map(str, names if len(names) == width else (f"{wanted.name}{at + 1}" for at in range(width))))


ARRAYS = Arrays()


def declared_categories(dtype: Any) -> tuple[Any, ...]:
    """Those of an ordered pandas Categorical or of an Enum, in their own order, and tidied as their data will be."""
    if not (getattr(dtype, "ordered", False) or type(dtype).__name__ == "Enum"):
        return ()
    stated = [str(x) if type(x).__name__ == "Interval" else x for x in dtype.categories]
    labels, codes = factorize(stated if all(isinstance(x, (str, int, float)) for x in stated) else [])
    return _without_blanks(dict.fromkeys(labels[codes[codes != MISSING]].tolist()))


def _without_blanks(labels: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(label for label in labels if label_text(label).lower() not in BLANKS)


def _columns(request: Request) -> tuple[dict[str, Real], int | None]:
    """Each input as a float, a Given or a tuple of them, and the number of rows if any is an array."""
    columns: dict[str, Real] = {}
    lengths: dict[str, int] = {}
    for wanted in request.inputs:
        name = wanted.name
        value = request.given[name]
        if type(value) in (int, float) and not wanted.levels and request.options.success is None:
            columns[name] = float(value)
            continue
        if isinstance(value, str) and not wanted.categorical and value.lower() not in _WORDS:
            raise UsageError(f"{name}={value!r} names a column, but no table was given")
        array = np.atleast_2d(matrix(wanted, request)) if wanted.many else numbers(as_column(value), wanted, request)
        whole = wanted.support.whole
        if wanted.many:
            columns[name], lengths[name] = tuple(Given(column, whole) for column in array.T), len(array)
        elif array.ndim == 0:
            columns[name] = float(array)
        elif array.ndim == 1 or array.shape[1:] == (1,):
            columns[name], lengths[name] = Given(array.ravel() if array.ndim > 1 else array, whole), len(array)
        else:
            raise DataError(f"{name} has the shape {array.shape}, but it must be a number or one column")
    return columns, _common_length(lengths) if lengths else None


_WORDS = BLANKS | {"true", "false", "yes", "no"}


def _one_row(numbers: Mapping[str, float]) -> dict[str, Any]:
    return {name: Given(np.array([value])) for name, value in numbers.items()}


def _common_length(lengths: Mapping[str, int]) -> int:
    if len(set(lengths.values())) > 1:
        listed = ", ".join(f"{name} has {length:,}" for name, length in lengths.items())
        raise DataError(f"the inputs must have the same length, but {listed}")
    return next(iter(lengths.values()))


def _groups(request: Request, length: int | None) -> tuple[Groups | None, Array | None, int]:
    by = request.by
    if by is None:
        return None, None, 1 if length is None else length
    if isinstance(by, str) or not hasattr(by, "__len__"):  # one label for every row
        by = np.full(1 if length is None else length, by, dtype=object)
    if not isinstance(by, Mapping):
        several = isinstance(by, (list, tuple)) and len(by) > 0 and np.ndim(by[0]) > 0
        if several and isinstance(by[0], tuple) and len(by) == length:  # a tuple for each row
            by = list(zip(*by, strict=True))
        by = {f"group{at + 1}": column for at, column in enumerate(by)} if several else {"group": by}
    labels = {name: as_column(column) for name, column in by.items()}
    if any(column.ndim != 1 for column in labels.values()):
        raise DataError("by must be one label for each row, or a list of such columns")
    lengths = {} if length is None else {"the data": length}
    length = _common_length(lengths | {f"by ({name})": len(column) for name, column in labels.items()})
    if request.each_row:
        return Groups(tuple(labels), tuple(map(np.array, labels.values())), each_row=True), None, length
    return *Groups.of(list(labels), list(labels.values())), length


def _copy(column: Given) -> Array:
    return column.array.astype(np.float64)


@quiet
def _each_row(request: Request, columns: dict[str, Any], groups: Groups | None, length: int) -> Reduction:
    """A skipped row keeps its place, with no data, so that answers line up with the rows."""
    groups = Groups(ROW, (np.arange(length),), each_row=True) if groups is None else groups
    by, used = APART, length
    if (keep := complete_rows(request.inputs, columns, 0)) is not None and request.inputs[0].keeps_gaps:
        columns, used = blanked(request, columns, keep), int(keep.sum())
    elif keep is not None:
        columns = each_array(columns, itemgetter(keep))
        by, used = Coded(np.flatnonzero(keep), length), int(keep.sum())
    columns = each_array(columns, _copy)
    if type(columns[first := request.inputs[0].name]) is float:  # so that a state's vectors have a row each
        columns[first] = np.full(used, columns[first])
    return Reduction(_each_stats(request, columns, by, length), groups, used, length - used)


def _each_stats(request: Request, columns: dict[str, Real], by: Grouping, length: int | None = None) -> Stats:
    """Of one row, or of each. Costly terms wait until they are read, so the arrays must be our own."""
    weights = columns.pop("weights", 1.0)
    quick, costly = by_cost(request.terms(elementwise, **columns))
    later = partial(_quiet_states, costly, weights, by, length) if costly else None
    return Stats(_states(quick, weights, by, length), later)


def _states(terms: Terms, weights: Real, by: Grouping, length: int | None) -> dict[str, Any]:
    states = {name: term.reduce(weights, by) for name, term in terms.items()}
    return states if length is None else {name: one_per_member(s, length) for name, s in states.items()}


_quiet_states = quiet(_states)
