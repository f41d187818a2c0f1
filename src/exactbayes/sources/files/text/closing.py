"""The bottom of a delimited file: totals, footnotes and empty rows, none of which is data."""

from __future__ import annotations

import re
from typing import NamedTuple

from exactbayes.sources.files.numerals import marks_of
from exactbayes.sources.files.text import totals
from exactbayes.sources.files.text.records import Record, is_aside, is_empty, records
from exactbayes.sources.files.text.totals import Wanted

MOST_REMARKS = 10  # lines between a total and the end of the file


class Closing(NamedTuple):
    lines: int  # to leave out
    notes: tuple[str, ...]  # that say so
    totals: list[Record]  # those among them that are rows of totals


def closing_lines(
    tail: list[str], sample: list[Record], separator: str, width: int, wanted: Wanted, name: str
) -> Closing:
    """What follows a file's last row of data. `sample` holds the rows that were seen, the last ones among them."""
    above = [record for record in sample if not is_aside(record, width)]
    notes, count, found, has_centre = list[str](), 0, list[Record](), False
    doubtful: list[str] = []  # notes on lines that are no data if a total or an average stands above them
    for seen, line in enumerate(reversed(tail), 1):
        record = next(records([line], separator))
        if line.count('"') % 2 or len(doubtful) > MOST_REMARKS:  # the end of a cell of several lines
            break
        if not is_aside(record, width):
            del above[-1:]
            below = f"A line below the rows of {name} was left out: {line.strip()[:60]!r}."
            word = totals.statistic(record, above, wanted)
            has_centre |= word in totals.CENTRES  # alone, Max may be a person and SD a state
            if totals.is_closing_total(record, above, wanted, name):
                notes += [*doubtful, f"The closing row of totals in {name} was left out: {line.strip()[:60]!r}."]
                doubtful, found = [], [*found, record]
            elif word and has_centre:
                notes, doubtful = [*notes, *doubtful, below], []
            elif _is_footnote(record, width):
                (doubtful or notes).append(below)
            elif _is_remark(record, width):
                doubtful.append(below)
            else:
                break
        count = count if doubtful else seen
    return Closing(count, tuple(reversed(notes)), found)


def _is_remark(record: Record, width: int) -> bool:
    """An average or the like, or words in a row that is short or otherwise empty."""
    label = next(cell.strip() for cell in record if cell.strip())
    is_bare = len(record) < width or is_empty(record[1:])
    return bool(totals.STATISTIC.fullmatch(label)) or (is_bare and not marks_of(label) and (width > 1 or " " in label))


def _is_footnote(record: Record, width: int) -> bool:
    """Words in the first cell alone. A spreadsheet pads them with separators, like a row with blanks."""
    text = record[0].strip()
    if width == 1 or not is_empty(record[1:]) or not re.search(r"[^\W\d]{2}", text):
        return False
    return ": " in text or len(text.split()) > (1 if len(record) < width else 3)
