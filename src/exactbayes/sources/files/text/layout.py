"""The top of a delimited file: its separator and its header, found from the columns that are wanted."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from exactbayes.sources.engines.table import Need, find
from exactbayes.sources.files.numerals import marks_of
from exactbayes.sources.files.text.records import ONE_COLUMN, WHITESPACE, Record, is_aside, records
from exactbayes.sources.request import Options

SEPARATORS = ("\t", ";", "|", ",")  # the rarest in text and numbers first
DECLARED = re.compile(r'"?sep=(.)"?[,;]*\s*', re.IGNORECASE)
LATEST_HEADER = 500  # lines


class Layout(NamedTuple):
    separator: str
    names: list[Any]  # numbers from 1 where there is no header
    top: int  # the lines above the header
    body: int  # the lines above the first row


def find_layout(lines: list[str], needs: Sequence[Need], options: Options) -> Layout:
    """The header is the line that holds the wanted columns; of several, the first as wide as the rows below."""
    declared = DECLARED.fullmatch(lines[0])
    separators = (declared[1],) if declared else (*SEPARATORS, WHITESPACE)
    start = int(bool(declared))
    if not options.header:
        return _headless(lines, start, [s for s in separators if s != options.decimal])
    required = {need.name for need in needs if not need.optional}
    best, best_score = Layout(ONE_COLUMN, [], start, start), (-1, False, False)
    for layout in _candidates(lines, start, separators):
        found = sum(bool(find(name, layout.names)) for name in required)
        if found < best_score[0]:
            continue
        width, below = len(layout.names), lines[layout.body : layout.body + 30]
        if layout.separator == ONE_COLUMN:
            fits = _is_one_column(below)
        else:
            fits = _usual_width(below, layout.separator) in (width, len(trimmed(layout.names)), 0)
        is_full = fits and sum(map(bool, layout.names)) > (width > 1)  # a title may be padded with separators
        if (score := (found, is_full, fits)) > best_score:
            best, best_score = layout, score
        if score == (len(required), True, True):
            break
    return best


def trimmed(record: Record) -> Record:
    """Without the empty cells at its end."""
    return record[: max((at + 1 for at, cell in enumerate(record) if str(cell).strip()), default=0)]


def _candidates(lines: list[str], start: int, separators: Sequence[str]) -> Iterator[Layout]:
    """Every way to read a line as a header. Prose splits at spaces too, so those ways come last."""
    numbered = [(at, line) for at, line in enumerate(lines[:LATEST_HEADER]) if at >= start and line.strip()]
    numbered.sort(key=lambda pair: pair[1].startswith("# "))
    marked = [separator for separator in separators if separator != WHITESPACE]
    for group in (marked, [ONE_COLUMN, *{WHITESPACE} & set(separators)]):
        for at, line in numbered:
            for separator in sorted(group, key=line.count, reverse=True) if group is marked else group:
                reader = records(lines[at : at + 10], separator)
                cells = [cell.strip() for cell in next(reader)]
                names = _without_marker(cells, separator)
                names = [""] * _has_row_names(lines[at : at + 30], separator) + names
                if separator == WHITESPACE and not _is_grid(lines[at + 1 : at + 30], len(names)):
                    continue
                if max(len(cells), len(names)) > 1 or separator == ONE_COLUMN:
                    yield Layout(separator, names, at, at + reader.line_num)  # type: ignore[attr-defined]


def _has_row_names(lines: list[str], separator: str) -> bool:
    """R's write.table starts each row with a name in quotes, for which its header has no cell."""
    lines = [line for line in lines if line.strip()]
    if separator not in ("\t", WHITESPACE) or len(lines) < 2 or not all(line.startswith('"') for line in lines):
        return False
    header, *rows = records(lines, separator)
    return all(len(row) == len(header) + 1 and row[-1] for row in rows) and len({x[0] for x in rows}) == len(rows) > 0


def _without_marker(names: list[str], separator: str) -> list[str]:
    """Programs that write columns of numbers start their header with '#' or 'Data:'."""
    return names[1:] if separator == WHITESPACE and (names[0] == "#" or names[0].endswith(":")) else names


def _is_grid(lines: list[str], width: int) -> bool:
    """Whether lines split at their spaces into just so many columns, with numbers among them."""
    rows = [row for row in records(lines, WHITESPACE) if not is_aside(row, width)]
    return all(len(row) == width for row in rows[:5]) and any(marks_of(cell) for row in rows for cell in row)


def _usual_width(lines: list[str], separator: str) -> int:
    widths = Counter(len(record) for record in records(lines, separator) if not is_aside(record, 2))
    return widths.most_common(1)[0][0] if widths else 0


def _is_one_column(lines: list[str]) -> bool:
    """Whether lines hold one value each. A comma inside a number divides nothing."""
    words = [line for line in lines if not marks_of(line.strip())]
    return 2 * len(words) < len(lines) or all(_usual_width(words, separator) <= 1 for separator in SEPARATORS)


def _headless(lines: list[str], start: int, separators: Sequence[str]) -> Layout:
    widths = {separator: _usual_width(lines[start:], separator) for separator in separators}
    separator = next((separator for separator, width in widths.items() if width > 1), ONE_COLUMN)
    width = widths.get(separator, 1)
    for record in records(lines[start:], separator):
        is_title = width > 1 and len(record) == 1 and not marks_of(record[0])
        if not (is_title or is_aside(record, width)):
            break
        start += 1
    return Layout(separator, list(range(1, width + 1)), start, start)
