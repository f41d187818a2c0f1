"""Replace a file so that a crash, a full disk or another writer leaves the old one or the new one."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeAlias

from filelock import FileLock

from exactbayes.errors import DataError

PathLike: TypeAlias = str | os.PathLike[str]


def resolved(path: PathLike) -> Path:
    """The file itself, so that all its names share one lock and a link to it stays a link."""
    return Path(path).expanduser().resolve()


@contextmanager
def locked(path: PathLike) -> Iterator[None]:
    """Wait for other writers of this file. A thread may lock it again, and a lock dies with its process."""
    target = resolved(path)
    if not target.parent.is_dir():
        raise DataError(f"cannot save {path}: there is no folder {target.parent}")
    if target.exists() and not target.is_file():
        raise DataError(f"cannot save {path}: it is a folder or a device, not a file")
    with FileLock(_beside(target, "lock"), is_singleton=True):
        yield


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A file to fill, which takes the place of `path` once all of it is on the disk."""
    target = resolved(path)
    partial = _beside(target, "partial")  # one name, so that crashes leave no pile of them
    with locked(path):
        try:
            partial.unlink(missing_ok=True)
            partial.touch(0o600 if target.exists() else 0o666, exist_ok=False)
            yield partial
            _flush(partial, os.O_RDWR)
            if target.exists():
                shutil.copymode(target, partial)
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
        with suppress(OSError):  # some systems cannot flush a folder, and the new file is in place by now
            _flush(target.parent, os.O_RDONLY)


def _beside(target: Path, ending: str) -> Path:
    return target.with_name(f".{target.name}.{ending}")


def _flush(path: Path, flags: int) -> None:
    descriptor = os.open(path, flags)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
