"""Paths, globs and lists of them as a source."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from exactbayes.errors import DataError, UsageError
from exactbayes.numerics.on_use import importing_meanwhile
from exactbayes.sources.engines.fetch import EngineError, first_line
from exactbayes.sources.engines.source import TableSource
from exactbayes.sources.engines.table import Need, Table
from exactbayes.sources.files.fingerprint import traced
from exactbayes.sources.files.formats import scan
from exactbayes.sources.files.paths import resolve
from exactbayes.sources.files.progress import progress
from exactbayes.sources.files.scan import Care, Reading, Scan
from exactbayes.sources.files.table import FileTable
from exactbayes.sources.files.text.delimited import EmptyFileError
from exactbayes.sources.request import Options, Passing, Reduction, Request, Rows

T = TypeVar("T")
CHOICES = {"decimal": (".", ","), "label_case": ("merge", "keep")}


class NoRowsError(DataError):
    def __init__(self, message: str, skipped: int = 0) -> None:
        super().__init__(message)
        self.skipped = skipped


class Files(TableSource):
    """`paths` lists each file once, with standard input and pipes copied to files that last until exit."""

    def __init__(self, given: Sequence[Any]) -> None:
        self.names = resolve(given)
        self.paths = list(self.names)
        self.may_recur = len(self.paths) > 1 or not isinstance(given, Passing)
        self.scans: dict[Path, Scan] = {}  # of the latest read, for the files that had rows

    def reduce(self, request: Request) -> Reduction:
        reduction = traced(self, partial(super().reduce, request))
        self._require_rows(reduction.used, reduction.skipped, request.options)
        return reduction

    def rows(self, request: Request) -> Rows:
        rows = super().rows(request)
        self._require_rows(len(rows.times), rows.skipped, request.options)
        return rows

    def read(self, needs: Sequence[Need], options: Options, work: Callable[[Table], T]) -> T:
        for option, allowed in CHOICES.items():
            if (value := getattr(options, option)) not in (None, *allowed):
                raise UsageError(f"{option} is {value!r}, but it must be {allowed[0]!r} or {allowed[1]!r}")
        # Joined to another file's text, a typed column is spelled "1" in some of DuckDB's queries and "true" in others.
        may_type = len(self.paths) == 1 and any(need.truth for need in needs)
        for care in (Care.TYPED, Care.TEXT) if may_type else (Care.TEXT,):
            with suppress(EngineError):  # something odd far from either end, or a damaged file
                return self._read(needs, options, work, care)
        try:
            return self._read(needs, options, work, Care.EVENED)
        except EngineError as error:
            raise DataError(f"{self._name} cannot be read: {first_line(error.__cause__ or error)}") from None

    def _read(self, needs: Sequence[Need], options: Options, work: Callable[[Table], T], care: Care) -> T:
        with tempfile.TemporaryDirectory(prefix="exactbayes-") as folder:
            reading = Reading(needs, options, Path(folder), care)
            with closing(reading.connection), progress(reading.connection):
                self.scans = self._scans(reading)
                table = FileTable.of(list(self.scans.values()), reading)
                with importing_meanwhile():
                    return work(table)

    def _scans(self, reading: Reading) -> dict[Path, Scan]:
        """Among files with rows, one with none is only worth a note: a day on which nothing happened."""
        scans, empty = {}, []
        for path, name in self.names.items():
            try:
                scans[path] = scan(path, name, reading)
            except EmptyFileError as error:
                empty.append(error)
        if not scans:
            raise empty[0]
        path, first = next(iter(scans.items()))
        return scans | {path: replace(first, notes=(*first.notes, *(f"{error}." for error in empty)))}

    @property
    def _name(self) -> str:
        return self.names[self.paths[0]] if len(self.paths) == 1 else f"the set of {len(self.paths):,} files"

    def _require_rows(self, used: int | None, skipped: int, options: Options) -> None:
        if used:
            return
        if skipped:
            raise NoRowsError(
                f"{self._name} has no usable row: each of its {skipped:,} has a blank input or label", skipped
            )
        condition = f" that meet the condition {options.where!r}" if options.where else ""
        raise NoRowsError(f"{self._name} has no rows{condition}")
