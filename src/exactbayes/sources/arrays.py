"""Numbers and arrays as a source. Every other source agrees with this one."""

from __future__ import annotations

import math
from collections.abc import Mapping
from functools import partial, reduce
from typing import Any

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.parallel import in_blocks
from exactbayes.sources.columns import matrix, own_names
from exactbayes.sources.request import Reduction, Request, Rows
from exactbayes.sources.values import BLANKS, as_array, blanks, check_number, check_pair, numbers
from exactbayes.statistics import (
    APART,
    OUTCOME,
    Coded,
    Factorized,
    Grouping,
    Groups,
    Input,
    Stats,
    Terms,
    Whole,
    factorize,
)
from exactbayes.statistics.labels import MISSING, ROW, label_text
from exactbayes.statistics.stats import one_per_member

BLOCK = 1 << 20  # values reduced at a time: few enough for the cache, and enough that threads seldom wait for the GIL
FEW, FEW_EACH = 1 << 10, 32  # rows, in all or for each group, that are cheaper to keep than to run costly terms on


class Arrays:
    """`by` is one array of labels, a list of such arrays, or a mapping from names to them."""

    def reduce(self, request: Request) -> Reduction:
        columns, length = _columns(request)
        if length is None and request.by is None and not request.each_row:
            if all(value == value for value in columns.values()):
                _checked(request, columns, None)
                return Reduction(_stats(request, columns, APART, defer=True), None, 1, 0)
            columns, length = {name: np.array([value]) for name, value in columns.items()}, 1
        groups, codes, length = _groups(request, length)
        if request.each_row:
            return _each_row(request, columns, groups, length)
        size = 0 if groups is None else len(groups)
        defer = length <= FEW or (length <= FEW_EACH * size and _is_costly(request, columns))
        work = partial(_reduce_block, request, columns, codes, size, defer)
        width = sum(len(_split(value)) for value in columns.values() if type(value) is not float)
        parts = in_blocks(work, length, length if defer else max(BLOCK // max(width, 1), FEW_EACH * FEW, 16 * size))
        stats = parts[0][0] if len(parts) == 1 else Stats.combine([stats for stats, _ in parts])
        used = sum(used for _, used in parts)
        return Reduction(stats, groups, used, length - used)

    def rows(self, request: Request) -> Rows:
        columns, length = _columns(request)
        if length is None and any(value != value for value in columns.values()):
            columns = {name: np.array([value]) for name, value in columns.items()}
        places = np.arange(1 if length is None else length)
        if (keep := _checked(request, columns, 0)) is not None:
            columns = _each_array(columns, lambda column: column[keep])
        skipped = 0 if keep is None else int((~keep).sum())
        return Rows(_each_array(columns, _copy), places, places if keep is None else places[keep], skipped)

    def levels(self, request: Request, wanted: Input) -> tuple[Any, ...]:
        given = request.given[wanted.name]
        if wanted.categorical:
            labels, _ = factorize(given if isinstance(given, Factorized) else as_array(given).ravel())
            return tuple(label for label in labels.tolist() if label_text(label).lower() not in BLANKS)
        width = matrix(wanted, request).shape[-1]
        names = own_names(given) or ([given.name] if isinstance(getattr(given, "name", None), str) else [])
        return tuple(map(str, names if len(names) == width else (f"{wanted.name}{at + 1}" for at in range(width))))


ARRAYS = Arrays()


def _columns(request: Request) -> tuple[dict[str, Real], int | None]:
    """Each input as a float, a numeric array or a tuple of them, and the number of rows if any is an array."""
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
        array = np.atleast_2d(matrix(wanted, request)) if wanted.many else numbers(as_array(value), wanted, request)
        if wanted.many:
            columns[name], lengths[name] = tuple(array.T), len(array)
        elif array.ndim == 0:
            columns[name] = float(array)
        elif array.ndim == 1 or array.shape[1:] == (1,):
            columns[name], lengths[name] = array.ravel() if array.ndim > 1 else array, len(array)
        else:
            raise DataError(f"{name} has the shape {array.shape}, but it must be a number or one column")
    return columns, _common_length(lengths) if lengths else None


_WORDS = BLANKS | {"true", "false", "yes", "no"}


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
    labels = {name: as_array(column) for name, column in by.items()}
    if any(column.ndim != 1 for column in labels.values()):
        raise DataError("by must be one label for each row, or a list of such columns")
    lengths = {} if length is None else {"the data": length}
    length = _common_length(lengths | {f"by ({name})": len(column) for name, column in labels.items()})
    if request.each_row:
        return Groups(tuple(labels), tuple(map(np.array, labels.values())), each_row=True), None, length
    return *Groups.of(list(labels), list(labels.values())), length


def _each_array(columns: Mapping[str, Real], change: Any) -> dict[str, Real]:
    return {
        name: value if type(value) is float else tuple(map(change, value)) if type(value) is tuple else change(value)
        for name, value in columns.items()
    }


def _split(value: Any) -> tuple[Array, ...]:
    return value if type(value) is tuple else (value,)


def _copy(column: Array) -> Array:
    return column.astype(np.float64)


def _checked(request: Request, columns: Mapping[str, Real], start: int | None) -> Array | None:
    """Raise at a bad value. Returns which rows have no blank, if any has one."""
    gaps = []
    for wanted in request.inputs:
        value = columns[wanted.name]
        if type(value) is float:
            check_number(value, wanted)
            if value != value:
                raise DataError(f"{wanted.name} is missing in every row")
        else:
            gaps += [blanks(column, wanted, start or 0) for column in _split(value)]
    for wanted in request.inputs:
        if wanted.at_most or wanted.needs:
            check_pair(columns, wanted, start)
    found = [gap for gap in gaps if gap is not None]
    return ~reduce(np.logical_or, found) if found else None


def _reduce_block(
    request: Request, columns: dict[str, Real], codes: Array | None, size: int, defer: bool, rows: slice
) -> tuple[Stats, int]:
    columns = _each_array(columns, lambda column: column[rows])
    columns |= {name: tuple(np.array(many)) for name, many in columns.items() if type(many) is tuple}  # unstrided
    keep, length, labelled = _checked(request, columns, rows.start), rows.stop - rows.start, None
    if codes is not None and length and (codes := codes[rows]).min() == MISSING:
        labelled = codes != MISSING
        keep = labelled if keep is None else keep & labelled
    used = length if keep is None else int(keep.sum())
    if keep is not None and request.inputs[0].keeps_gaps:
        columns, keep = _blanked(request, columns, keep), labelled
    if keep is not None:
        columns, length = _each_array(columns, lambda column: column[keep]), int(keep.sum())
        codes = None if codes is None else codes[keep]
    if not defer and (tally := _tallied(request, columns, codes, size, length)):
        columns, codes, length = tally
    places = {wanted.name: columns[wanted.name] for wanted in request.inputs if wanted.categorical and not defer}
    numeric = {name: column for name, column in columns.items() if name not in places} if places else columns
    columns = _each_array(numeric, _copy if defer else partial(np.asarray, dtype=np.float64)) | places
    by = Whole(length) if codes is None else Coded(codes.copy() if defer else codes, size)
    return _stats(request, columns, by, defer), used


def _blanked(request: Request, columns: dict[str, Real], keep: Array) -> dict[str, Real]:
    """With NaN for the observation of every row that is skipped."""
    observed = request.inputs[0].name
    return columns | {observed: np.where(keep, columns[observed], math.nan)}


def _tallied(
    request: Request, columns: dict[str, Real], codes: Array | None, size: int, length: int
) -> tuple[dict[str, Real], Array | None, int] | None:
    """The distinct rows with their frequencies, where that is quicker: small counts under a costly term."""
    varying = [wanted for wanted in request.inputs if type(columns[wanted.name]) is not float]
    if not length or not varying or any(not wanted.support.whole for wanted in varying):
        return None
    counts = [column for wanted in varying for column in _split(columns[wanted.name])]
    is_coin = codes is None and len(counts) == 1 and varying[0].support is OUTCOME
    if not (is_coin or _is_costly(request, columns)):
        return None
    if is_coin:
        heads = np.count_nonzero(counts[0])
        return _weighted(columns, [np.arange(2)], np.array([length - heads, heads])), None, 2
    shape = [max(size, 1), *(int(column.max()) + 1 for column in counts)]
    if math.prod(shape) > 2 * length:
        return None
    keys = codes
    for column, extent in zip(counts, shape[1:], strict=True):
        values = column.astype(np.intp, copy=False)
        keys = values if keys is None else keys * extent + values
    assert keys is not None
    frequencies = np.bincount(keys)
    seen = np.flatnonzero(frequencies)
    groups, *distinct = np.unravel_index(seen, shape)
    return _weighted(columns, distinct, frequencies[seen]), None if codes is None else groups, len(seen)


def _weighted(columns: dict[str, Real], distinct: list[Array], frequencies: Array) -> dict[str, Real]:
    tally = _each_array(columns, lambda _: distinct.pop(0))
    return tally | {"weights": frequencies * tally.get("weights", 1.0)}


@quiet
def _is_costly(request: Request, columns: dict[str, Real]) -> bool:
    sample = _each_array(columns, lambda column: np.float64(column[0]))
    sample.pop("weights", None)
    return any(term.costly for term in request.terms(elementwise, **sample).values())


@quiet
def _each_row(request: Request, columns: dict[str, Real], groups: Groups | None, length: int) -> Reduction:
    """A skipped row keeps its place, with no data, so that answers line up with the rows."""
    groups = Groups(ROW, (np.arange(length),), each_row=True) if groups is None else groups
    by, used = APART, length
    if (keep := _checked(request, columns, 0)) is not None and request.inputs[0].keeps_gaps:
        columns, used = _blanked(request, columns, keep), int(keep.sum())
    elif keep is not None:
        columns = _each_array(columns, lambda column: column[keep])
        by, used = Coded(np.flatnonzero(keep), length), int(keep.sum())
    if type(columns[first := request.inputs[0].name]) is float:  # so that a state's vectors have a row each
        columns[first] = np.full(used, columns[first])
    stats = _stats(request, _each_array(columns, _copy), by, defer=True, length=length)
    return Reduction(stats, groups, used, length - used)


def _stats(request: Request, columns: dict[str, Real], by: Grouping, defer: bool, length: int | None = None) -> Stats:
    """With `defer`, costly terms wait until they are read, so the columns must be the caller's own copy."""
    weights = columns.pop("weights", 1.0)
    now: Terms = {}
    later: Terms = {}
    for name, term in request.terms(elementwise, **columns).items():
        (later if defer and term.costly else now)[name] = term
    deferred = partial(_quiet_states, later, weights, by, length) if later else None
    return Stats(_states(now, weights, by, length), deferred)


def _states(terms: Terms, weights: Real, by: Grouping, length: int | None) -> dict[str, Any]:
    states = {name: term.reduce(weights, by) for name, term in terms.items()}
    return states if length is None else {name: one_per_member(s, length) for name, s in states.items()}


_quiet_states = quiet(_states)
