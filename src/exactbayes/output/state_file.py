"""The saved state's bytes: one Parquet file, with columns, a JSON document and a checksum of both.

docs/state.md describes the format. Every release must open the files of every earlier version.
"""

from __future__ import annotations

import glob
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import duckdb
import numpy as np
import orjson
from xxhash import xxh3_128

from exactbayes.errors import DataError, ExactBayesError, UsageError
from exactbayes.numerics.elementwise import Array
from exactbayes.output.durable import PathLike, replacing, resolved
from exactbayes.output.fields import printable
from exactbayes.output.plain import from_plain, to_plain

VERSION = 1
DOCUMENT, CHECKSUM = "exactbayes", "exactbayes_checksum"  # the keys of the Parquet metadata
LONGEST_DOCUMENT = 90_000_000  # bytes; Parquet readers refuse a footer over 100 MB
NARROW = 64  # lists up to this long are quicker to build from columns than from rows

Columns: TypeAlias = Sequence[tuple[str, Array]]  # of one length; floats may have further axes
Connection: TypeAlias = duckdb.DuckDBPyConnection


class Contents(NamedTuple):
    document: dict[str, Any]
    columns: Columns
    checksum: str


def write(path: PathLike, document: Mapping[str, Any], columns: Columns) -> str:
    """Replace the file atomically and durably, and return its checksum."""
    stored = [_stored(values) for _, values in columns]
    layout = [
        {"name": name, "type": kind, "shape": values.shape[1:]}
        for (name, values), (kind, _) in zip(columns, stored, strict=True)
    ]
    text = orjson.dumps({"version": VERSION, **document, "columns": layout})
    if len(text) > LONGEST_DOCUMENT:
        raise UsageError(f"the prior and the list of inputs take over {LONGEST_DOCUMENT:,} bytes to store")
    checksum = _checksum(text, [values for _, values in stored])
    table: dict[str, Array] = {}
    selected = ", ".join(
        f"{_expression(values, table)} AS {_quoted(name)}"
        for (name, _), (_, values) in zip(columns, stored, strict=True)
    )
    try:
        with replacing(path) as partial, _connect() as connection:
            connection.register("state", table)
            connection.execute(
                f"COPY (SELECT {selected} FROM state) TO $path (FORMAT parquet, USE_TMP_FILE false,"
                f" DICTIONARY_SIZE_LIMIT 0, KV_METADATA {{{DOCUMENT}: $document, {CHECKSUM}: $checksum}})",
                {"path": str(partial), "document": text.decode(), "checksum": checksum},
            )
    except (duckdb.Error, OSError) as error:
        reason = getattr(error, "strerror", None) or str(error).rpartition(": ")[2]
        raise OSError(f"cannot save {path}, which is left as it was: {reason}") from error
    return checksum


def read(path: PathLike, with_columns: bool = True) -> Contents:
    with explaining_damage(path), _opened(path) as name, _connect() as connection:
        found = dict(connection.execute("SELECT key, value FROM parquet_kv_metadata(?)", [name]).fetchall())
        if (text := found.get(DOCUMENT.encode())) is None:
            raise DataError(f"{path} is a Parquet file, but not a saved state; make one with fit --save")
        document = orjson.loads(text)
        if document["version"] > VERSION:
            raise DataError(
                f"{path} is a state of format version {document['version']}, from a newer exactbayes; this one"
                f" reads up to version {VERSION}. Upgrade exactbayes to open it"
            )
        layout, checksum = document.pop("columns"), found[CHECKSUM.encode()].decode()
        if not with_columns:
            return Contents(document, [], checksum)
        stored = _fetched(connection.read_parquet(name, hive_partitioning=False), layout)
        if _checksum(text, stored) != checksum:
            raise ValueError("the checksum differs")
        columns = [(x["name"], _restored(values, x["type"])) for x, values in zip(layout, stored, strict=True)]
        return Contents(document, columns, checksum)


@contextmanager
def explaining_damage(path: PathLike) -> Iterator[None]:
    """A damaged file can make any step of reading it fail in any way."""
    try:
        yield
    except (ExactBayesError, OSError, MemoryError):
        raise
    except Exception as error:
        raise DataError(
            f"{path} is damaged, or is not a saved state. Restore it from a copy, or fit its data again"
        ) from error


def _connect() -> Connection:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False, "temp_directory": ""})
    return connection.execute("SET enable_progress_bar = false")


@contextmanager
def _opened(path: PathLike) -> Iterator[str]:
    """A name that keeps to the file as it is now, though a writer may replace it between two queries."""
    if not (target := resolved(path)).is_file():
        raise DataError(f"there is no saved state at {path}; make one with fit --save, or with save()")
    with target.open("rb") as file:
        held = Path(f"/dev/fd/{file.fileno()}")
        yield str(held) if held.exists() else glob.escape(str(target))


def _stored(values: Array) -> tuple[str, Array]:
    """A column's type, and its values in a form that Parquet gives back unchanged."""
    kind = values.dtype.kind
    if kind in "biuf":
        return values.dtype.name, values.astype(np.float64, copy=False) if kind == "f" else values
    if kind in "mM":
        return values.dtype.name, values.astype(_stored_time(values.dtype))
    if kind == "U" or _is_text(values):
        return "text", values.astype(object, copy=False)
    return "json", np.array([orjson.dumps(to_plain(label)).decode() for label in values.tolist()], dtype=object)


def _is_text(values: Array) -> bool:
    try:
        return values.dtype == object and all(isinstance("".join(piece), str) for piece in _pieces(values))
    except TypeError:
        return False


def _pieces(labels: Array) -> Iterator[list[Any]]:
    """Short lists, so that each label is fetched from memory once."""
    return (labels[start : start + 4_096].tolist() for start in range(0, len(labels), 4_096))


def _stored_time(dtype: np.dtype[Any]) -> str:
    return "int64" if dtype.kind == "m" else "M8[us]" if np.can_cast(dtype, "M8[us]") else "M8[ns]"


def _restored(values: Array, kind: str) -> Array:
    if kind == "json":
        return np.fromiter((from_plain(orjson.loads(text)) for text in values), object, len(values))
    return values.astype(object if kind == "text" else kind, copy=False)


def _expression(values: Array, table: dict[str, Array]) -> str:
    """Add a column to the table, and return the SQL that selects it: further axes become one list a row."""

    def added(column: Array) -> str:
        table[name := f"c{len(table)}"] = np.ascontiguousarray(column)
        return name

    if values.ndim == 1:
        return f"{added(values)}::VARCHAR" if values.dtype == object else added(values)
    rows = values.reshape(len(values), math.prod(values.shape[1:]))
    if rows.shape[1] > NARROW:
        return f"{added(np.fromiter(rows, object, len(rows)))}::DOUBLE[]"
    return f"[{', '.join(map(added, rows.T))}]::DOUBLE[]"


def _quoted(name: str) -> str:
    return '"' + (printable(name) or "group").replace('"', '""') + '"'


def _fetched(table: duckdb.DuckDBPyRelation, layout: list[dict[str, Any]]) -> list[Array]:
    """The columns, by position, since SQL would take two names that differ in case for one."""
    flat = ", ".join(f"#{at} AS c{at}" for at, column in enumerate(layout, 1) if not column["shape"])
    found = table.select(flat or "0").fetchnumpy()
    rows = len(next(iter(found.values())))
    columns = []
    for at, column in enumerate(layout, 1):
        values = table.select(f"unnest(#{at}) AS x").fetchnumpy()["x"] if column["shape"] else found[f"c{at}"]
        if isinstance(values, np.ma.MaskedArray):  # DuckDB stores NaN and NaT as NULL
            values = values.filled(np.datetime64("NaT", "s") if values.dtype.kind == "M" else math.nan)
        columns.append(np.reshape(values, (rows, *column["shape"])))
    return columns


def _checksum(document: bytes, columns: Sequence[Array]) -> str:
    """Parquet checks nothing itself: a flipped bit in a statistic would be read as a different number."""
    digest = xxh3_128(document)
    for values in columns:
        if values.dtype == object:
            for piece in _pieces(values):
                digest.update("\0".join([*piece, ""]).encode())
            continue
        if values.dtype.kind == "f" and (blank := np.isnan(values)).any():  # NaN has many bit patterns
            values = np.where(blank, math.nan, values)
        digest.update(np.ascontiguousarray(values, values.dtype.newbyteorder("<")).ravel().view(np.uint8).data)
    return digest.hexdigest()
