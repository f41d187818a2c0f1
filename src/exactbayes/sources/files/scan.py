"""How DuckDB reads one file."""

from __future__ import annotations

import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path
from typing import Any

from exactbayes.numerics.caching import cached_property
from exactbayes.sources.engines.table import Need
from exactbayes.sources.files.duck import Connection, cursor
from exactbayes.sources.origins import End
from exactbayes.sources.request import Options


@dataclass(frozen=True)
class Scan:
    """Its mappings go by the names that the request uses."""

    name: str
    reader: str  # SQL that follows FROM
    names: Mapping[Any, str]  # as the file spells them
    values: Mapping[Any, str]  # SQL
    numbers: Mapping[Any, str]  # SQL that reads text as numbers, for the columns that need it
    place: Callable[[int], str]  # where the reader's row of this index stands in the file
    is_text: bool = True  # whether the file has no types
    is_filled: str = "true"  # SQL: false in an empty row
    notes: tuple[str, ...] = ()
    size: int = 0  # bytes, once unpacked
    sheet: str | None = None  # of a workbook
    ends: Sequence[End] = ()  # of text


class Care(IntEnum):
    """How little of a long text file is taken on trust. Each step is slower, and follows only if DuckDB refuses."""

    TYPED = 0  # a column of outcomes is as plain as the file's ends show it
    TEXT = 1  # its lines are as even as they are there
    EVENED = 2


@dataclass
class Reading:
    """One pass over some files: what is wanted of them, and the means."""

    needs: Sequence[Need]
    options: Options
    folder: Path  # for copies
    care: Care

    @cached_property
    def connection(self) -> Connection:
        return cursor()

    def new_file(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder)) / "copy"
