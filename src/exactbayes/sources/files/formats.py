"""Which kind of file this is, and the scans of those that name their own columns: Parquet and JSON."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import shutil
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import duckdb

from exactbayes.errors import DataError, UsageError
from exactbayes.sources.engines.fetch import first_line
from exactbayes.sources.engines.table import find, locate
from exactbayes.sources.files.duck import identifier, literal, path_literal
from exactbayes.sources.files.numerals import number_sql
from exactbayes.sources.files.paths import readable
from exactbayes.sources.files.rims import BOM, rims
from exactbayes.sources.files.scan import Reading, Scan
from exactbayes.sources.files.text.delimited import scan_delimited
from exactbayes.sources.files.workbook import scan_workbook
from exactbayes.sources.request import Remembered

PACKINGS: dict[bytes, Callable[..., Any]] = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}
PARQUET = b"PAR1"
WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
JSON = re.compile(rb'\s*(\[\s*)?\{\s*["}]')


def scan(path: Path, name: str, reading: Reading) -> Scan:
    """Files are known by their first bytes, since standard input has no extension."""
    with readable(name):
        path = _unpacked(path, name, reading)
        if _start(path).startswith(WORKBOOKS):
            return scan_workbook(path, name, reading)
        if reading.options.sheet is not None and not isinstance(reading.options.sheet, Remembered):
            raise UsageError(f"{name} is no workbook, so it has no sheet {reading.options.sheet!r}")
        try:
            if _start(path).startswith(PARQUET):
                return _scan_parquet(path, name, reading)
            path = _in_utf8(path, reading)
            is_json = JSON.match(_start(path).removeprefix(BOM))
            return _scan_json(path, name, reading) if is_json else scan_delimited(path, name, reading)
        except UnicodeError as error:
            raise DataError(
                f"{name} is not {reading.options.encoding} text ({error}); "
                "give its encoding with --encoding (encoding=), such as cp1252 or utf-16"
            ) from None
        except duckdb.Error as error:
            raise DataError(f"{name} cannot be read: {first_line(error)}") from None


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(256)


def unpacker(path: Path) -> Callable[..., Any] | None:
    start = _start(path)
    return next((opener for mark, opener in PACKINGS.items() if re.match(mark, start)), None)


def _unpacked(path: Path, name: str, reading: Reading) -> Path:
    if (unpack := unpacker(path)) is None:
        return path
    with unpack(path) as packed, (copy := reading.new_file()).open("wb") as plain:
        try:
            shutil.copyfileobj(packed, plain, 1 << 20)
        except (EOFError, zlib.error, lzma.LZMAError) as error:
            raise DataError(f"{name} is damaged or cut short: {error}") from None
    return copy


def _in_utf8(path: Path, reading: Reading) -> Path:
    encoding = reading.options.encoding
    return path if encoding.lower() in ("utf-8", "utf8") else _recoded(path, encoding, reading)


def _recoded(path: Path, encoding: str, reading: Reading) -> Path:
    with path.open("rb") as raw, (copy := reading.new_file()).open("w", encoding="utf-8") as target:
        try:
            text = io.TextIOWrapper(raw, encoding)
        except LookupError:
            raise UsageError(f"there is no encoding {encoding!r}; try utf-8, cp1252 or utf-16") from None
        shutil.copyfileobj(text, target)
    return copy


def _scan_parquet(path: Path, name: str, reading: Reading) -> Scan:
    # A folder such as arm=A gives a column, unless the file has its own. Most writers leave NaN out of a column's
    # range, so DuckDB must be told to look for it.
    for from_folders in (False, True):
        reader = f"read_parquet({path_literal(path)}, hive_partitioning={from_folders}, can_have_nan=true)"
        relation = reading.connection.sql(f"FROM {reader}")
        if all(need.optional or find(need.name, relation.columns) for need in reading.needs):
            break
    places = locate(reading.needs, relation.columns, name)
    names = {wanted: relation.columns[at] for wanted, at in places.items()}
    values = {wanted: identifier(own) for wanted, own in names.items()}
    size = path.stat().st_size
    texts = {wanted: values[wanted] for wanted, at in places.items() if str(relation.types[at]) == "VARCHAR"}
    numbers = _as_numbers(texts, reading)
    return Scan(name, reader, names, values, numbers, lambda index: f"in row {index + 1:,}", is_text=False, size=size)


def _scan_json(path: Path, name: str, reading: Reading) -> Scan:
    path = _recoded(path, "utf-8-sig", reading) if _start(path).startswith(BOM) else path
    source = f"{path_literal(path)}, format='auto', records=true, compression='uncompressed', hive_partitioning=false"
    keys: list[str] = []
    for sample in (10_000, -1):  # a key may first occur late
        if any(need.name not in keys and not need.optional for need in reading.needs) or not keys:
            flat = f"maximum_depth=1, map_inference_threshold=-1, field_appearance_threshold=0, sample_size={sample}"
            keys = reading.connection.sql(f"FROM read_json({source}, {flat})").columns
    names = {wanted: keys[at] for wanted, at in locate(reading.needs, keys, name).items()}
    columns = ", ".join(f"{literal(key)}: 'VARCHAR'" for key in dict.fromkeys([*names.values()] or keys))
    values = {wanted: identifier(own) for wanted, own in names.items()}
    numbers = _as_numbers(values, reading)
    reader = f"read_json({source}, columns={{{columns}}})"
    size, place = path.stat().st_size, lambda index: f"in record {index + 1:,}"
    return Scan(name, reader, names, values, numbers, place, size=size, ends=rims(path, 0, size))


def _as_numbers(texts: dict[Any, str], reading: Reading) -> dict[Any, str]:
    wanted = [need.name for need in reading.needs if need.numeric and need.name in texts]
    return {name: number_sql(texts[name], reading.options.decimal or ".") for name in wanted}
