"""A table as CSV or JSON, at full precision and in pieces, so that a million rows stream out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import orjson

from exactbayes.numerics.elementwise import Array
from exactbayes.output.fields import printable
from exactbayes.output.table import Table

PIECE = 50_000
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_SPECIAL = re.compile(r"[^\w .:/()]")


def csv_pieces(table: Table) -> Iterator[bytes]:
    columns = table.columns()
    yield b",".join(map(_csv_text, columns)) + b"\n"
    for start in range(0, len(table), PIECE):
        cells = [_cells(column[start : start + PIECE], _csv_texts, blank=b"") for column in columns.values()]
        yield b"\n".join(map(b",".join, zip(*cells, strict=True))) + b"\n"


def json_pieces(table: Table, extras: Mapping[str, Table]) -> Iterator[bytes]:
    """Strict JSON, with null for what is not finite. Each extra table nests under its name."""
    conclusion = {"conclusion": table.conclusion} if table.conclusion else {}
    yield _json({**table.about, **conclusion, "notes": list(table.notes)})[:-1] + b',"table":['
    names, labels = ((), ()) if table.groups is None else (table.groups.names, table.groups.columns)
    values = table.values()
    label_slots, value_slots = (
        b",".join(_json(key).replace(b"%", b"%%") + b":%b" for key in keys) for keys in (names, values)
    )
    row = b'\n{"group":{' + label_slots + b"}," + value_slots + b"}"
    for start in range(0, len(table), PIECE):
        columns = (column[start : start + PIECE] for column in (*labels, *values.values()))
        cells = [_cells(column, lambda texts: list(map(_json, texts)), blank=b"null") for column in columns]
        yield b"," * (start > 0) + b",".join(map(row.__mod__, zip(*cells, strict=True)))
    yield b"\n]"
    for name, extra in extras.items():
        yield b"," + _json(name) + b":"
        yield from json_pieces(extra.bare(), {})
    yield b"}\n"


def _json(value: Any) -> bytes:
    return orjson.dumps(value, default=str, option=orjson.OPT_SERIALIZE_NUMPY)


def _cells(column: Array, texts: Callable[[list[Any]], list[bytes]], blank: bytes) -> list[bytes]:
    if column.dtype.kind not in "biuf":
        return texts(column.tolist())
    if column.dtype.kind == "f" and np.all((np.abs(column) < 2**53) & (column == np.floor(column))):
        column = column.astype(np.int64)
    return _json(np.ascontiguousarray(column))[1:-1].replace(b"null", blank).split(b",")


def _csv_texts(labels: list[Any]) -> list[bytes]:
    texts = ["" if label is None else str(label) for label in labels]
    return list(map(_csv_text if _SPECIAL.search("".join(texts)) else str.encode, texts))


def _csv_text(text: str) -> bytes:
    """Quoted where needed. An apostrophe keeps a spreadsheet from running a label as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    text = "\n".join(map(printable, text.split("\n")))
    return ('"' + text.replace('"', '""') + '"' if re.search('[",;\n]', text) else text).encode()
