"""An input of many columns: a matrix, a frame, a mapping or a list of columns, matched to the model's by name."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array
from exactbayes.sources.request import Request
from exactbayes.sources.values import as_array, numbers
from exactbayes.statistics import Input
from exactbayes.statistics.labels import label_text


def matrix(wanted: Input, request: Request) -> Array:
    """Rows of numbers, with the columns in the model's order. One row given alone stays flat.

    A flat sequence is one row, unless the model has one column or another input has a value for each of its own.
    """
    given, levels = as_given(wanted, request), request.levels.get(wanted.name, ())
    if names := own_names(given):
        columns = [as_array(given[name]) for name in in_order(names, levels, wanted)]
        if len({column.shape for column in columns}) > 1:
            raise DataError(f"the columns of {wanted.name} differ in length")
        given = np.stack([numbers(column, wanted, request) for column in columns], axis=-1)
    array = numbers(as_array(given), wanted, request)
    length = _length_of_others(wanted, request)
    if array.ndim < 2:
        width = len(levels) or (max(array.size, 1) if length is None else 1)
        array = array.reshape(width) if array.size == width else array.reshape(-1, width if not array.size else 1)
    elif isinstance(given, (list, tuple)) and _holds_columns(given, wanted, length, levels):
        array = array.T
    if array.ndim > 2 or not array.shape[-1] or array.shape[-1] != (len(levels) or array.shape[-1]):
        raise DataError(f"{wanted.name} has the shape {np.shape(given)}, but {_wants(levels)}")
    return array


def as_given(wanted: Input, request: Request) -> Any:
    """A pandas Series with labels, such as `value_counts` gives, is one row with named columns."""
    given, levels = request.given[wanted.name], request.levels.get(wanted.name, ())
    index = getattr(given, "index", None) if type(given).__name__ == "Series" else None
    if index is None or wanted.by_column or len(levels) == 1 or not index.is_unique:
        return given
    are_names = given.name == "count" or all(isinstance(label, str) for label in index)  # and not row numbers
    return given.to_dict() if are_names and type(index).__name__ != "RangeIndex" else given


def _holds_columns(given: Sequence[Any], wanted: Input, length: int | None, levels: Sequence[Any]) -> bool:
    """Whether a list's items are columns. Nested lists that could be either are rows, as in any matrix."""
    items, each, width = len(given), len(given[0]), len(levels)
    are_rows = hasattr(given[0], "keys") and list(given[0].keys()) == list(levels)
    are_arrays = wanted.by_column and hasattr(given[0], "shape") and not are_rows
    if are_arrays and items == each > 1:
        raise DataError(
            f"{wanted.name} is a list of {items} arrays of {each}, which may be columns or rows; give"
            " numpy.column_stack(...) of columns, or numpy.array(...) of rows"
        )
    return items != length == each if length is not None else wanted.by_column and items == width != each


def own_names(given: Any) -> list[Any]:
    """The names of the columns, where they have any."""
    if isinstance(given, Mapping):
        return list(given)
    return list(getattr(given, "column_names", getattr(given, "columns", ())))


def picked(given: Any, levels: Sequence[Any]) -> Any:
    """Only the model's own columns, of a frame or a labelled row that has them all."""
    names = given.keys() if hasattr(given, "keys") else own_names(given)
    return {level: given[level] for level in levels} if levels and all(x in names for x in levels) else given


def listed(names: Any) -> list[Any]:
    return [] if names is None else list(names) if isinstance(names, (list, tuple)) else [names]


def in_order(names: Sequence[Any], levels: Sequence[Any], wanted: Input) -> list[Any]:
    """Columns that the model knows by name, in any letter case, go to their own places. Others go by position."""
    found, known = {label_text(name): name for name in names}, list(map(label_text, levels))
    if found.keys() != set(known) and len(set(map(str.casefold, known))) == len(known):
        found, known = {text.casefold(): name for text, name in found.items()}, list(map(str.casefold, known))
    if len(found) == len(names) == len(known) and found.keys() == set(known):
        return [found[level] for level in known]
    is_misplaced = any(name in known and name != level for name, level in zip(found, known, strict=False))
    if levels and (is_misplaced or len(names) != len(levels)):
        raise DataError(f"{wanted.name} has the columns {list(names)}, but {_wants(levels)}")
    return list(names)


def _wants(levels: Sequence[Any]) -> str:
    return f"the model's columns are {list(levels)}" if levels else "it must be a matrix"


def _length_of_others(wanted: Input, request: Request) -> int | None:
    others = (value for name, value in request.given.items() if name != wanted.name)
    return next((len(x) for x in others if hasattr(x, "__len__") and getattr(x, "shape", None) != ()), None)
