"""Know a file by its content, under any name, and know it again when it has grown."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from itertools import product, starmap
from pathlib import Path
from threading import Event
from typing import TYPE_CHECKING

import duckdb
from xxhash import xxh3_128

from exactbayes.errors import DataError
from exactbayes.sources.files.duck import Connection, cursor, path_literal
from exactbayes.sources.files.formats import PARQUET, unpacker
from exactbayes.sources.files.paths import STANDARD_INPUT
from exactbayes.sources.files.rims import RUNGS, marked_end
from exactbayes.sources.files.scan import Scan
from exactbayes.sources.origins import End, Origin
from exactbayes.sources.request import Reduction

if TYPE_CHECKING:
    from exactbayes.sources.files.source import Files

PIECE = 1 << 20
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
    origins = (_as_read(origin, scan) for origin, scan in found if origin and scan)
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
    digest, size = xxh3_128(), 0
    for piece in _pieces(path):
        if abandoned.is_set():
            return None
        digest.update(piece)
        size += len(piece)
    is_parquet = b"".join(_pieces(path, len(PARQUET))) == PARQUET
    ends = [marked_end(_parquet_rows(path, connection))] if is_parquet else []
    return Origin(name if name == STANDARD_INPUT else str(path.resolve()), digest.hexdigest(), size, ends=ends)


def _named(path: Path, name: str) -> Origin:
    return Origin.unique()._replace(name=name, size=path.stat().st_size)


def _as_read(origin: Origin, scan: Scan) -> Origin:
    return origin._replace(part={"sheet": scan.sheet} if scan.sheet else {}, ends=scan.ends or origin.ends)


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


def _parquet_rows(path: Path, connection: Connection) -> list[bytes]:
    with suppress(duckdb.Error):  # as when it is also zipped
        query = f"SELECT CAST(_row AS VARCHAR) FROM read_parquet({path_literal(path)}) _row LIMIT {max(RUNGS)}"
        return [str(text).encode() for (text,) in connection.execute(query).fetchall()]
    return []
