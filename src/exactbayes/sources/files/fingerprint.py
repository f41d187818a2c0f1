"""Know a file by its content, under any name, and know it again when it has grown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import product, starmap
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import duckdb
from xxhash import xxh3_64, xxh3_128

from exactbayes.errors import DataError
from exactbayes.sources.files.duck import Connection, cursor, path_literal
from exactbayes.sources.files.formats import BOM, PARQUET, unpacker
from exactbayes.sources.files.paths import STANDARD_INPUT
from exactbayes.sources.files.scan import Scan
from exactbayes.sources.origins import End, Origin
from exactbayes.sources.request import Reduction

if TYPE_CHECKING:
    from exactbayes.sources.files.source import Files

PIECE = 1 << 20
RUNGS = frozenset({*range(1, 17), 32, 64, 128, 256, 512, 1024})  # the numbers of rows that an end is marked at
TELLING = 8  # varied last rows, which files of two names do not share by chance


def traced(files: Files, read: Callable[[], Reduction]) -> Reduction:
    """What `read` makes of the files, with their origins, which another thread works out meanwhile."""
    before, abandoned = list(map(_version, files.paths)), Event()
    with cursor() as connection, ThreadPoolExecutor(1) as pool:
        trace = partial(_origin, connection=connection, abandoned=abandoned) if files.may_recur else _named
        tracing = pool.submit(list, starmap(trace, files.names.items()))
        try:
            reduction = read()
            wait([tracing])
        finally:
            abandoned.set()
    for path, version in zip(files.paths, before, strict=True):
        if _version(path) != version:
            raise DataError(
                f"{files.names[path]} changed while it was being read, so nothing was counted. Try again when it is"
                " complete, or read a copy of it"
            )
    found = zip(tracing.result(), map(files.scans.get, files.paths), strict=True)
    origins = (_with_rim(origin, scan) for origin, scan in found if origin and scan)
    return reduction._replace(origins=tuple(origins))


def has_grown(small: Origin, large: Origin) -> bool:
    """Whether two files with an end in common are versions of one. Where that may be chance, their bytes decide."""
    is_namesake = small.name == large.name and small.part.get("sheet") == large.part.get("sheet")
    tops = [pair for pair in product(small.ends[::2], large.ends[::2]) if _agree(*pair)]
    bottoms = [pair for pair in zip(small.ends[1:2], large.ends[1:2], strict=False) if _agree(*pair)]
    for pair in tops + bottoms:
        end = min(pair, key=lambda end: len(end.marks))
        if end.varied and (is_namesake or pair in tops or len(end.marks) >= TELLING):
            return True
    if len(large.ends) > 1 and "sheet" not in large.part and _text_digest(large.name, large.size) == large.digest:
        return _text_digest(large.name, small.size) == small.digest
    return is_namesake and bool(tops)


def _agree(one: End, other: End) -> bool:
    return bool(one.marks and other.marks) and all(map(operator.eq, one.marks, other.marks))


def _version(path: Path) -> tuple[int, ...] | None:
    with suppress(OSError):
        status = path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
    return None


def _origin(path: Path, name: str, connection: Connection, abandoned: Event) -> Origin | None:
    digest, size, is_parquet = xxh3_128(), 0, False
    for piece in _pieces(path):
        if abandoned.is_set():
            return None
        digest.update(piece)
        size, is_parquet = size + len(piece), is_parquet if size else piece.startswith(PARQUET)
    ends = [_end(_parquet_rows(path, connection))] if is_parquet else []
    return Origin(name if name == STANDARD_INPUT else str(path.resolve()), digest.hexdigest(), size, ends=ends)


def _named(path: Path, name: str) -> Origin:
    return Origin.unique()._replace(name=name, size=path.stat().st_size)


def _with_rim(origin: Origin, scan: Scan) -> Origin:
    if scan.rim is None:
        return origin
    bottom = _end(_lines(scan.rim.last.rsplit(b"\n", max(RUNGS) + 8)[1:])[::-1])
    top, outset = _top(scan.rim.first), _top(scan.rim.outset)
    ends = [top, bottom] if outset == top else [top, bottom, outset]
    return origin._replace(part={"sheet": scan.sheet} if scan.sheet else {}, ends=ends)


def _pieces(path: Path, size: float = float("inf")) -> Iterator[bytes]:
    """The first `size` bytes of a file's content, unpacked."""
    with (unpacker(path) or open)(path, "rb") as file:
        while size and (piece := file.read(int(min(PIECE, size)))):
            size -= len(piece)
            yield piece


def _text_digest(name: str, size: int) -> str | None:
    if not Path(name).is_file():
        return None
    digest = xxh3_128()
    with suppress(Exception):  # whatever has the name now need not be readable, and then it is another file
        for piece in _pieces(Path(name), size):
            digest.update(piece)
    return digest.hexdigest()


def _lines(lines: list[bytes]) -> list[bytes]:
    return list(filter(None, map(bytes.strip, lines)))


def _parquet_rows(path: Path, connection: Connection) -> list[bytes]:
    with suppress(duckdb.Error):  # as when it is also zipped
        query = f"SELECT CAST(_row AS VARCHAR) FROM read_parquet({path_literal(path)}) _row LIMIT {max(RUNGS)}"
        return [str(text).encode() for (text,) in connection.execute(query).fetchall()]
    return []


def _top(start: bytes) -> End:
    return _end(_lines(start.removeprefix(BOM).split(b"\n", max(RUNGS))[: max(RUNGS)]))


def _end(rows: Sequence[bytes]) -> End:
    rows = rows[: max((rung for rung in RUNGS if rung <= len(rows)), default=0)]
    marks = [xxh3_64(b"\n".join(rows[:rung])).hexdigest() for rung in sorted(RUNGS) if rung <= len(rows)]
    changes = sum(map(operator.ne, rows, rows[1:]))
    return End(marks, varied=changes >= 32 or len(set(rows)) == len(rows) > 2)
