"""From what users type to real files: globs, lists, standard input and pipes."""

from __future__ import annotations

import atexit
import glob
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import IO, Any

from exactbayes.errors import DataError, UsageError

STANDARD_INPUT = "standard input"


def resolve(given: Sequence[Any]) -> dict[Path, str]:
    """Each file once, in the order given, with the name that messages call it by."""
    found: dict[Any, tuple[Path, str]] = {}
    for entry in given:
        if not isinstance(entry, (str, os.PathLike)):
            raise UsageError(f"a list of files must hold only paths, but it holds {entry!r}")
        for name in _matches(os.fspath(entry)):
            with readable(name):
                path = _real_file(name)
                status = path.stat()
            shown = STANDARD_INPUT if name == "-" else name
            found.setdefault((status.st_dev, status.st_ino or path.resolve()), (path, shown))
    return dict(found.values())


@contextmanager
def readable(name: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(f"{name} cannot be read: {error.strerror or error}") from None


def _matches(name: str) -> list[str]:
    """A path that exists is a path, whatever it holds; only another is a pattern."""
    if name == "-" or os.path.lexists(name):
        return [name]
    names = glob.glob(os.path.expanduser(name), recursive=True)  # noqa: PTH111, PTH207
    if not (names := sorted(match for match in names if not Path(match).is_dir())):
        is_pattern = glob.escape(name) != name
        raise DataError(f"no file matches {name!r}" if is_pattern else f"there is no file {name!r}")
    return names


def _real_file(name: str) -> Path:
    if name in ("-", "/dev/stdin"):
        return _standard_input(sys.stdin)
    path = Path(name)
    if stat.S_ISDIR(mode := path.stat().st_mode):
        raise DataError(f"{name} is a folder; name its files with a pattern, such as {str(path / '*.csv')!r}")
    if stat.S_ISREG(mode):
        return path.absolute()
    with path.open("rb") as pipe:
        return _spooled(pipe)


@cache
def _standard_input(stream: Any) -> Path:
    """It can be read only once, however many times it is asked for."""
    return _spooled(stream.buffer)


def _spooled(stream: IO[bytes]) -> Path:
    with tempfile.NamedTemporaryFile(prefix="exactbayes-", delete=False) as copy:
        path = Path(copy.name)
        atexit.register(path.unlink, missing_ok=True)
        shutil.copyfileobj(stream, copy)
    return path
