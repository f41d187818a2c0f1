"""The route for rows that are in memory already, or whose order matters: the array source reduces them."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.errors import DataError, UsageError
from exactbayes.sources.arrays import ARRAYS
from exactbayes.sources.engines.fetch import fetch_rows
from exactbayes.sources.engines.selection import Selection
from exactbayes.sources.engines.table import POSITION
from exactbayes.sources.request import Reduction, Rows
from exactbayes.sources.times import chronological, read_times
from exactbayes.sources.values import BadValueError

TIME = "time"


def reduce_rows(selection: Selection) -> Reduction:
    data, undated = _in_order(selection) if selection.needs_order else (_fetched(selection, []), 0)
    reduction = selection.on_arrays(ARRAYS.reduce, data)
    return reduction._replace(skipped=reduction.skipped + undated)


def usable_rows(selection: Selection) -> Rows:
    notes = selection.notes()
    data, undated = _in_order(selection)
    rows = selection.on_arrays(ARRAYS.rows, data)
    return rows._replace(timeline=data[TIME if TIME in data else POSITION], skipped=rows.skipped + undated, notes=notes)


def _fetched(selection: Selection, more: list[str]) -> dict[str, Any]:
    frame = selection.frame
    keys = dict.fromkeys([*selection.keys(), *more, *{POSITION} & set(frame.collect_schema())])
    frame = frame.select(list(keys)) if keys else frame
    return fetch_rows(frame if selection.table.ordered else frame.sort(list(keys)))  # the same order every time


def _in_order(selection: Selection) -> tuple[dict[str, Any], int]:
    """The rows in the table's order or that of the time column, and how many had no time."""
    table, options = selection.table, selection.request.options
    if options.unit is not None:
        raise UsageError("unit (--unit) merges rows, so it cannot be used where each row or their order matters")
    if options.time is None and not table.ordered:
        advice = ", or use by= (--by) in place of each_row" * selection.request.each_row
        raise UsageError(f"this table's rows have no order; name a column that gives one with time= (--time){advice}")
    data = _fetched(selection, [] if options.time is None else [table.columns[options.time].key])
    length = len(next(iter(data.values())))
    if table.ordered:
        data.setdefault(POSITION, np.arange(length))
    if options.time is None:
        return data, 0
    column = table.columns[options.time]
    try:
        data[TIME] = read_times(data[column.key], options.day_first)
    except BadValueError as error:
        position = int(data[POSITION][error.index]) if table.ordered else None
        raise DataError(table.explain(column, error, position)) from None
    order = chronological(data[TIME])
    return {key: values[order] for key, values in data.items()}, length - len(order)
