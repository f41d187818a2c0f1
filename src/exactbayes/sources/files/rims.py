"""Digests of the rows at a file's two ends, by which it is known again when it has grown or is exported anew."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from pathlib import Path

from xxhash import xxh3_64

from exactbayes.sources.origins import End

RIM = 1 << 20  # bytes
RUNGS = frozenset({*range(1, 17), 32, 64, 128, 256, 512, 1024})  # the numbers of rows that an end is marked at
BOM = b"\xef\xbb\xbf"


def rims(path: Path, start: int, stop: int, header: bytes = b"") -> list[End]:
    """The `Origin.ends` of text whose rows lie between two bytes. Titles and totals change with every export."""
    with path.open("rb") as file:
        outset = _top(file.read(min(RIM, stop)))
        file.seek(start)
        top = _top(header + file.read(length := min(RIM, stop - start)))
        file.seek(stop - length)
        last = (header if length < RIM else b"") + file.read(length)
    bottom = marked_end(_lines(last.rsplit(b"\n", max(RUNGS) + 8)[1:])[::-1])
    return [top, bottom] if outset == top else [top, bottom, outset]


def marked_end(rows: Sequence[bytes]) -> End:
    rows = rows[: max((rung for rung in RUNGS if rung <= len(rows)), default=0)]
    marks = [xxh3_64(b"\n".join(rows[:rung])).hexdigest() for rung in sorted(RUNGS) if rung <= len(rows)]
    changes = sum(map(operator.ne, rows, rows[1:]))
    return End(marks, varied=changes >= 32 or len(set(rows)) == len(rows) > 2)


def _top(start: bytes) -> End:
    return marked_end(_lines(start.removeprefix(BOM).split(b"\n", max(RUNGS))[: max(RUNGS)]))


def _lines(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, map(bytes.strip, lines)))
