"""Any frame or engine that Narwhals knows, as a source."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import narwhals as nw

from exactbayes.errors import UsageError
from exactbayes.sources.engines.fetch import Frame
from exactbayes.sources.engines.source import TableSource
from exactbayes.sources.engines.table import POSITION, Column, Need, Table, locate
from exactbayes.sources.request import Options

T = TypeVar("T")


class Engine(TableSource):
    """pandas, Polars (eager or lazy), PyArrow, a DuckDB relation, an Ibis table or a Spark DataFrame."""

    def __init__(self, native: Any) -> None:
        if nw.dependencies.is_pandas_dataframe(native):  # whose names may repeat, and may be in its index
            indexed = any(name is not None and name not in native.columns for name in native.index.names)
            native = native.reset_index(allow_duplicates=True) if indexed else native
            self.names, native = list(native.columns), native.set_axis(range(native.shape[1]), axis=1)
            self.frame: Frame = nw.from_native(native)
            return
        if type(native).__name__ == "RecordBatch":
            native = nw.dependencies.get_pyarrow().table(native)
        self.frame = nw.from_native(native, pass_through=True)
        if not isinstance(self.frame, (nw.DataFrame, nw.LazyFrame)):
            raise UsageError(f"a {type(native).__name__} is no kind of table that exactbayes reads")
        self.names = self.frame.collect_schema().names()

    def read(self, needs: Sequence[Need], options: Options, work: Callable[[Table], T]) -> T:
        places = locate(needs, self.names, "the table")
        own = self.frame.collect_schema().names()
        keys = {at: f"c{at}" for at in places.values()} or {0: "c0"}
        frame = self.frame.select(own[at] if isinstance(own[at], str) else nw.nth(at) for at in keys)
        frame = frame.rename({own[at]: key for at, key in keys.items()})
        in_memory = isinstance(frame, nw.DataFrame)
        if in_memory and (options.where or options.unit is not None):
            frame = _without_objects(frame).with_row_index(POSITION)
        schema = frame.collect_schema()
        if frame.implementation.is_duckdb() and (floats := [key for key in schema if schema[key].is_float()]):
            frame = frame.with_columns(**{key: _without_nan(nw.col(key)) for key in floats})
        parsed = _too_long_for_arrow(frame) if in_memory and options.where else {}
        if parsed:
            frame = frame.with_columns(nw.col(k).cast(nw.String).cast(nw.Float64).alias(to) for k, to in parsed.items())
        columns = {
            name: Column(str(self.names[at]), keys[at], schema[keys[at]], parsed.get(keys[at]))
            for name, at in places.items()
        }
        return work(Table(frame, columns, in_memory, options))


def _too_long_for_arrow(frame: Frame) -> dict[str, str]:
    """New keys for the columns of integers that Arrow refuses to round to doubles, except from their text."""
    is_arrow = frame.implementation.is_pyarrow()
    wide = [key for key, dtype in frame.schema.items() if dtype in (nw.Int64, nw.UInt64) and key != POSITION]
    held = [key for key in wide if is_arrow or "pyarrow" in str(frame[key].to_native().dtype)]
    return {key: f"{key}_number" for key in held if (frame[key].abs() > 2**53).any()}


def _without_nan(values: nw.Expr) -> nw.Expr:
    """DuckDB takes a Parquet column to hold no NaN where its stated range has none, and then skips `isnan`."""
    return nw.when(values.is_finite() | (values.abs() == math.inf)).then(values)


def _without_objects(frame: Frame) -> Frame:
    """Expressions cannot run on pandas columns that mix Python's types, so those become text."""
    native = frame.to_native()
    if not frame.implementation.is_pandas():
        return frame
    return nw.from_native(native.astype({key: "string" for key in native if native[key].dtype == object}))
