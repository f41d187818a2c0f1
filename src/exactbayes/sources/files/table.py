"""The scans of some files as one table, which knows where each value stands and what its labels mean."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import narwhals as nw
import numpy as np

from exactbayes.errors import DataError
from exactbayes.sources.engines.fetch import fetch
from exactbayes.sources.engines.table import POSITION, UNREADABLE, Column, Table
from exactbayes.sources.files.numerals import marks_of
from exactbayes.sources.files.scan import Reading, Scan
from exactbayes.sources.values import BadValueError
from exactbayes.statistics import Factorized
from exactbayes.statistics.labels import case_clash

SHORT_LINE = 16  # bytes
INTEGER = re.compile(r"0|-?[1-9][0-9]{0,18}")


@dataclass(frozen=True)
class FileTable(Table):
    scans: Sequence[Scan] = ()

    @staticmethod
    def of(scans: Sequence[Scan], reading: Reading) -> FileTable:
        first = scans[0]
        for scan in scans:
            if odd := set(scan.names) ^ set(first.names):
                raise DataError(f"only one of {first.name} and {scan.name} has a column {odd.pop()!r}")
        keys = {wanted: f"c{at}" for at, wanted in enumerate(first.names)}
        parsed = {wanted: f"{key}_number" for wanted, key in keys.items() if any(wanted in s.numbers for s in scans)}
        rows = " UNION ALL ".join(_select(scan, at, keys, parsed) for at, scan in enumerate(scans))
        frame = nw.from_native(
            reading.connection.sql(f"SELECT *, row_number() OVER () - 1 AS {POSITION} FROM ({rows})")
        )
        schema = frame.collect_schema()
        columns = {name: Column(first.names[name], key, schema[key], parsed.get(name)) for name, key in keys.items()}
        notes = tuple(note for scan in scans for note in scan.notes)
        return FileTable(frame, columns, True, reading.options, notes, scans)

    @property
    def is_text(self) -> bool:
        return any(scan.is_text for scan in self.scans)

    def holds_at_most(self, rows: int) -> bool:
        if self.is_text:
            return sum(scan.size for scan in self.scans) <= rows * SHORT_LINE
        return bool(fetch(self.frame.select(nw.len()))["len"][0] <= rows)

    def labels(self, column: Column, values: Any) -> Factorized:
        """Text that spells integers, and nothing else, becomes them, so that files and frames agree."""
        found = super().labels(column, values)
        if not column.is_text or not len(found.labels):
            return found
        texts = found.labels.tolist()
        if self.is_text and all(map(INTEGER.fullmatch, texts)):
            with suppress(OverflowError):
                return Factorized.of(found.labels.astype(np.int64), found.codes)
        if self.options.label_case == "keep" or _has_one_case("".join(texts)):
            return found
        return found if len(set(map(str.casefold, texts))) == len(texts) else self._one_case(column, found)

    def _one_case(self, column: Column, found: Factorized) -> Factorized:
        firsts: dict[str, str] = {}
        merged = np.array([firsts.setdefault(text.casefold(), text) for text in found.labels], dtype=object)
        if self.options.label_case == "merge":
            return Factorized.of(merged, found.codes)
        at = int(np.argmax(merged != found.labels))
        raise case_clash(f"{self.name}: column {column.name!r}", merged[at], found.labels[at])

    @property
    def name(self) -> str:
        return self.scans[0].name + f" and {len(self.scans) - 1:,} more" * (len(self.scans) > 1)

    def explain(self, column: Column, error: BadValueError, position: int | None) -> str:
        wanted = nw.col(POSITION) == position if position is not None else column.text() == error.value
        row = fetch(self.frame.filter(wanted).head(1))
        scan, value = self.scans[row["file"][0]], row[column.key][0]
        shown = repr(value.strip()[:80]) if column.is_text else error.shown
        is_odd = column.parsed and marks_of(value) and (row[column.parsed][0] == UNREADABLE or "whole" in error.rule)
        hint = "; if its decimal mark was misread, set it with --decimal" * bool(is_odd and re.search("[.,]", value))
        place = scan.place(int(row["record"][0]))
        return f"{scan.name}: column {column.name!r} is {shown} {place}, but it must be {error.rule}{hint}"


def _has_one_case(text: str) -> bool:
    return text == text.lower() or text == text.upper()


def _select(scan: Scan, file: int, keys: dict[Any, str], parsed: dict[Any, str]) -> str:
    """DuckDB computes only the columns that a query goes on to use, so the numbering is free until then."""
    columns = [f"{scan.values[wanted]} AS {key}" for wanted, key in keys.items()]
    for wanted, key in parsed.items():
        typed = f"nullif({scan.values[wanted]}::DOUBLE, 'nan'::DOUBLE)"
        columns.append(f"{scan.numbers.get(wanted, typed)} AS {key}")
    columns += [f"{file} AS file", "row_number() OVER () - 1 AS record", f"{scan.is_filled} AS is_filled"]
    return f"SELECT * EXCLUDE is_filled FROM (SELECT {', '.join(columns)} FROM {scan.reader}) WHERE is_filled"
