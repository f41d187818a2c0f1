"""A table as CSV or JSON, at full precision and in pieces, so that a million rows stream out."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.repeats import repeats
from exactbayes.output.fields import printable

if TYPE_CHECKING:
    from exactbayes.output.table import Table

PIECE = 2_000  # rows, few enough to stay in the cache
SLOT = b"\0"  # a cell's place in the pattern of a row; both formats escape it in text
_FORMULA = re.compile(r"\s*[=+\-@]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d*)?")
_SPECIAL = re.compile(r"[^\w .:/()]")

Cells = list[bytes]
_json = partial(orjson.dumps, default=str, option=orjson.OPT_SERIALIZE_NUMPY)


def csv_pieces(table: Table) -> Iterator[bytes]:
    """The header, and then the rows."""
    names = list(table.columns())
    yield b",".join(map(_csv_text, names)) + b"\n"
    yield from _rows(table, b",".join([SLOT] * len(names)) + b"\n", _csv_cells)


def json_pieces(table: Table, extras: Mapping[str, Table]) -> Iterator[bytes]:
    """Strict JSON, with null for what is not finite. Each extra table nests under its name."""
    conclusion = {"conclusion": table.conclusion} if table.conclusion else {}
    yield _json({**table.about, **conclusion, "notes": list(table.notes)})[:-1] + b',"table":['
    pattern = b',\n{"group":{' + _members(table.labels()) + b"}," + _members(table.values()) + b"}"
    rows = _rows(table, pattern, _json_cells)
    yield next(rows, b"").removeprefix(b",")
    yield from rows
    yield b"\n]"
    for name, extra in extras.items():
        yield b"," + _json(name) + b":"
        yield from json_pieces(extra.bare(), {})
    yield b"}\n"


def _members(names: Iterable[str]) -> bytes:
    return b",".join(_json(name) + b":" + SLOT for name in names)


def _rows(table: Table, pattern: bytes, spell: Callable[[Array], Cells]) -> Iterator[bytes]:
    """The pattern, filled in for each row. Where rows of numbers repeat, as with counts, each is spelled once."""
    joints, values = pattern.split(SLOT), list(table.values().values())
    labels = [map(spell, _pieces(column)) for column in table.labels().values()]
    are_numbers = all(column.dtype.kind in "iuf" for column in values)
    repeated = repeats([column.astype(np.float64, copy=False) for column in values]) if are_numbers else None
    if repeated is None:
        return _filled(joints, [*labels, *(map(spell, _pieces(column)) for column in values)])
    distinct, which = repeated
    before, after = joints[: len(labels)], joints[len(labels) :]
    after[-1] += SLOT  # to part the rows again
    text = b"".join(_filled(after, [map(spell, _pieces(column[distinct])) for column in values]))
    spelled = np.array(text.split(SLOT), dtype=object)
    return _filled([*before, b"", b""], [*labels, (spelled.take(piece).tolist() for piece in _pieces(which))])


def _filled(joints: Sequence[bytes], columns: Sequence[Iterator[Cells]]) -> Iterator[bytes]:
    """Each row's cells, with the joints around them. The columns come a piece at a time."""
    row = [part for joint in joints for part in (joint, SLOT) if part][:-1]
    places = [place for place, part in enumerate(row) if part == SLOT]
    for pieces in zip(*columns, strict=True):
        parts = row * len(pieces[0])
        for place, cells in zip(places, pieces, strict=True):
            parts[place :: len(row)] = cells
        yield b"".join(parts)


def _pieces(column: Array) -> Iterator[Array]:
    """Floats that are all whole come as integers."""
    if column.dtype.kind == "f" and np.all((np.abs(column) < 2**53) & (column == np.floor(column))):
        column = column.astype(np.int64)
    return (np.ascontiguousarray(column[start : start + PIECE]) for start in range(0, len(column), PIECE))


def _json_cells(column: Array) -> Cells:
    if column.dtype.kind in "biuf":
        return _json(column)[1:-1].split(b",")
    return list(map(_json, column.tolist()))


def _csv_cells(column: Array) -> Cells:
    if column.dtype.kind not in "biuf":
        return _csv_texts(column.tolist())
    cells = _json_cells(column)
    for place in np.flatnonzero(~np.isfinite(column)):
        cells[place] = b""
    return cells


def _csv_texts(labels: list[Any]) -> Cells:
    texts = ["" if label is None else str(label) for label in labels]
    return list(map(_csv_text if _SPECIAL.search("".join(texts)) else str.encode, texts))


def _csv_text(text: str) -> bytes:
    """Quoted where needed. An apostrophe keeps a spreadsheet from running a label as a formula."""
    if _FORMULA.match(text) and not _NUMBER.fullmatch(text):
        text = "'" + text
    text = "\n".join(map(printable, text.split("\n")))
    return ('"' + text.replace('"', '""') + '"' if re.search('[",;\n]', text) else text).encode()
