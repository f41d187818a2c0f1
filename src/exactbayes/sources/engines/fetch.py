"""The one door between an engine and NumPy."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

import narwhals as nw
import numpy as np

from exactbayes.errors import DataError
from exactbayes.numerics.elementwise import Array
from exactbayes.sources.values import as_array
from exactbayes.statistics import Factorized, factorize
from exactbayes.statistics.labels import MISSING

Frame: TypeAlias = Any  # a Narwhals frame, eager or lazy
TEXT = (nw.String, nw.Categorical, nw.Enum, nw.Object)
ONE = nw.lit(1).cast(nw.Float64)  # a double on every engine


class EngineError(DataError):
    """The engine could not run a query. Its own error is the cause."""


def fetch(frame: Frame) -> dict[str, Array]:
    """Run a query. In a column, a null is None, NaN or NaT."""
    schema = frame.collect_schema()
    with _running():
        if frame.implementation.is_duckdb():  # fetchnumpy needs no other library, unless for enums
            enums = [nw.col(key).cast(nw.String) for key, dtype in schema.items() if dtype == nw.Enum]
            found = (frame.with_columns(enums) if enums else frame).to_native().fetchnumpy()
            return {key: _in_unit(_unmasked(found[key]), dtype) for key, dtype in schema.items()}
        if frame.implementation.is_ibis():  # PostgreSQL takes 1.0 for a decimal, where Ibis expects a double
            frame = frame.with_columns(nw.col(k) * ONE for k, dtype in schema.items() if dtype == nw.Float64)
        frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return {key: _in_unit(_array(frame[key]), dtype) for key, dtype in schema.items()}


def fetch_rows(frame: Frame) -> dict[str, Any]:
    """As `fetch`, but a frame in memory factorizes its own text, which makes no Python object a row."""
    if not isinstance(frame, nw.DataFrame):
        return fetch(frame)
    library = frame.implementation
    encode = _encode_arrow if library.is_pyarrow() else _encode_polars if library.is_polars() else _encode_pandas
    texts = [key for key, dtype in frame.schema.items() if dtype in TEXT]
    return fetch(frame.drop(texts)) | {key: encode(frame[key]) for key in texts}


def fetch_series(series: Any) -> Any:
    """A pandas or Polars Series, as `fetch_rows` gives it."""
    return fetch_rows(nw.from_native(series.to_frame("values")))["values"]


def held(frame: Frame) -> Frame:
    """A small result, ready to join with its own rows. DuckDB would keep them all rather than scan them twice."""
    with _running():
        return nw.from_native(frame.to_native().materialize()) if frame.implementation.is_duckdb() else frame


@contextmanager
def _running() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # engines share no base class
        raise EngineError(f"the table could not be read: {first_line(error)}") from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0]


def _array(series: nw.Series[Any]) -> Array:
    dtype = series.dtype
    if dtype == nw.Decimal:
        return series.cast(nw.Float64).to_numpy()
    if dtype in TEXT and series.implementation.is_pandas():  # which Narwhals would pad to one width
        return series.to_native().to_numpy(dtype=object, na_value=None)
    if dtype in TEXT and series.implementation.is_polars():
        return series.to_native().to_numpy()
    values = series.to_numpy()
    widened = dtype.is_integer() and values.dtype.kind == "f" and (np.abs(values) >= 2**53).any()
    return np.array(series.to_list(), dtype=object) if widened else values


def _unmasked(values: Array) -> Array:
    is_long = values.dtype.kind in "iu" and np.ma.is_masked(values) and (abs(values) >= 2**53).any()
    if is_long or (values.dtype.kind == "b" and np.ma.is_masked(values)):
        return as_array(values.astype(object))
    return np.ma.filled(values, np.datetime64("NaT", "s")) if values.dtype.kind == "M" else as_array(values)


def _in_unit(values: Array, dtype: Any) -> Array:
    """Times in the units that become Python's dates and datetimes, whichever engine they came from."""
    return values.astype("M8[D]" if dtype == nw.Date else "M8[us]") if values.dtype.kind == "M" else values


def _encode_pandas(series: nw.Series[Any]) -> Any:
    try:
        codes, distinct = series.to_native().factorize(sort=series.to_native().dtype != object)
    except TypeError:  # a cell holds a list or the like, which the array source will name
        return _array(series)
    return Factorized.of(np.asarray(distinct, dtype=object), codes)


def _encode_polars(series: nw.Series[Any]) -> Any:
    if series.dtype == nw.Object:
        return _array(series)
    texts = series.to_native().cast(str)
    distinct = texts.unique().drop_nulls().sort()
    codes = texts.cast(nw.dependencies.get_polars().Enum(distinct)).to_physical()
    return Factorized.of(distinct.to_numpy(), codes.cast(int).fill_null(MISSING).to_numpy())


def _encode_arrow(series: nw.Series[Any]) -> Factorized:
    encoded = series.to_native().dictionary_encode().combine_chunks()
    indices, distinct = encoded.indices, encoded.dictionary.cast("large_string")
    codes = (indices.cast("int64").fill_null(MISSING) if indices.null_count else indices).to_numpy()
    if series.dtype != nw.String:  # a dictionary that came with the data may hold labels that no row has
        present, codes = factorize(codes)
        distinct = distinct.take(np.ma.masked_equal(present, MISSING))
    order = nw.dependencies.get_pyarrow().compute.sort_indices(distinct).to_numpy()
    in_order = Factorized.of(distinct.take(order).to_numpy(zero_copy_only=False), np.argsort(order))
    return Factorized(in_order.labels, np.append(in_order.codes, MISSING)[codes])
