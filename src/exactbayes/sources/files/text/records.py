"""Lines of text as records, with Python's csv module: for a file's two ends, and for files that need evening out."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import IO, TypeAlias

from exactbayes.errors import DataError
from exactbayes.sources.files.numerals import marks_of

Record: TypeAlias = list[str]
WHITESPACE = " "  # any run of it
ONE_COLUMN = "\x1f"  # a separator that no file holds
LONGEST_CELL = 1 << 21  # characters; DuckDB's limit for a line
RULER = re.compile(r"[-=\s]*[-=]{3}[-=\s]*|```\w*")

csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))


def open_text(path: Path) -> IO[str]:
    return path.open(encoding="utf-8-sig", newline="")


def records(lines: Iterable[str], separator: str, strict: bool = False) -> Iterator[Record]:
    if separator == WHITESPACE:
        lines = (line.strip().replace("\t", " ") for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)


def is_empty(record: Record) -> bool:
    return not "".join(record).strip()


def is_aside(record: Record, width: int) -> bool:
    """An empty row, a ruled line or a comment. A full row that starts with # is data: '#1', '#N/A'."""
    text = "".join(record)
    if not text.startswith("#"):
        return not text.strip() or bool(RULER.fullmatch(text))
    is_short = len(record) < width and is_empty(record[1:])
    return is_short or record[0] == "#" or (record[0].startswith("# ") and not any(map(marks_of, record[1:])))


def even_out(path: Path, copy: Path, separator: str, width: int, name: str, first_line: int) -> tuple[str, ...]:
    """Copy records as plain CSV with `width` cells each, every one on the line where it was. Returns notes."""
    short, first_short, line = 0, 0, first_line
    with open_text(path) as source, copy.open("w", encoding="utf-8", newline="") as target:
        reader, writer = records(source, separator, strict=True), csv.writer(target, lineterminator="\n")
        try:
            for record in reader:
                missing = width - len(record)
                if (missing or record[0][:1] in "#-=") and is_aside(record, width):
                    record, missing = [], 0
                if not is_empty(record[width:]) or (missing > 0 and separator == WHITESPACE):
                    raise DataError(
                        f"{name} has {len(record)} cells on line {line:,}, but {width} columns: "
                        f"{separator.join(record)[:80]!r}; a cell that holds the separator needs quotes"
                    )
                if missing > 0:
                    short, first_short = short + 1, first_short or line
                writer.writerow(record[:width] + [""] * missing)
                line = first_line + reader.line_num  # type: ignore[attr-defined]
        except csv.Error as error:
            raise DataError(f"{name} has a quote that is not closed properly on line {line:,} ({error})") from None
    if not short:
        return ()
    return (f"{name}: rows with too few cells were filled with blanks ({short:,}, from line {first_short:,}).",)


def line_of(path: Path, separator: str, index: int, width: int) -> int:
    """The line, from 1, on which DuckDB's row of this index ends. It has no row for an empty line of a wide file."""
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as lines:
        reader = records(lines, separator)
        next(islice(filter(None, reader) if width > 1 else reader, index, None), None)
        return reader.line_num  # type: ignore[attr-defined]
