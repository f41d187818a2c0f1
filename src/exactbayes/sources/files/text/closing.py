"""The bottom of a delimited file: totals, footnotes and empty rows, none of which is data."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from typing import NamedTuple

from exactbayes.errors import DataError
from exactbayes.sources.files.numerals import marks_of
from exactbayes.sources.files.text.records import Record, is_aside, is_empty, records

WORDS = r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|overall)"
TOTAL = re.compile(rf"{WORDS}( ?\(.*\)| ?:.*|[ ,;]+[\d.,]+)?\W*", re.IGNORECASE)
INNER_TOTAL = re.compile(r"\b(sub-?)?totals?\b", re.IGNORECASE)
SUBTOTAL = r"(?i)^\s*(sub-? ?total.*|totals?( ?[:(].*| for .*)?|.* (sub-?)?total)\s*$"  # but not "Total Recall"
SUMMARY = re.compile(r"(average|avg|mean|median|min|minimum|max|maximum|count|sd|std\.? ?dev)\b.*", re.IGNORECASE)
MAYBE_TOTAL = re.compile(rf"(.* )?({WORDS}|all)\b.*|", re.IGNORECASE)
MOST_REMARKS = 10  # lines between a total and the end of the file
LONG = 500  # rows; no ordinary row exceeds the sum of so many


class Closing(NamedTuple):
    lines: int  # to leave out
    notes: tuple[str, ...]  # that say so
    labelled: set[int]  # the columns, other than those in use, in which a row of totals is named as one


def closing_lines(
    tail: list[str], sample: list[Record], separator: str, width: int, used: Collection[int], name: str
) -> Closing:
    """What follows a file's last row of data.

    `sample` holds the rows that were seen, the last ones among them, and `used` the columns that the request names.
    """
    rows = [record for record in sample if not is_aside(record, width)]
    above, notes, count, labelled = rows.copy(), [], 0, set[int]()
    doubtful: list[str] = []  # notes on lines that are no data if a total stands above them
    for seen, line in enumerate(reversed(tail), 1):
        record = next(records([line], separator))
        if line.count('"') % 2 or len(doubtful) > MOST_REMARKS:  # the end of a cell of several lines
            break
        if not is_aside(record, width):
            del above[-1:]
            below = f"A line below the rows of {name} was left out: {line.strip()[:60]!r}."
            if _is_total(record, above, used, name):
                notes += [*doubtful, f"The closing row of totals in {name} was left out: {line.strip()[:60]!r}."]
                doubtful = []
                labelled |= {at for at, cell in enumerate(record) if INNER_TOTAL.search(cell) and at not in used}
            elif _is_footnote(record, width):
                (doubtful or notes).append(below)
            elif _is_remark(record, width):
                doubtful.append(below)
            else:
                break
        count = count if doubtful else seen
    _refuse_inner_totals(rows[: len(rows) - len(notes)], used, name)
    return Closing(count, tuple(reversed(notes)), labelled)


def _is_total(record: Record, above: list[Record], used: Collection[int], name: str) -> bool:
    words = {at: cell.strip() for at, cell in enumerate(record) if cell.strip() and not marks_of(cell)}
    at = next((at for at, word in words.items() if TOTAL.fullmatch(word) and _heads_the_row(record, at)), None)
    if at is None:  # a vaguer label, or none, needs the arithmetic as proof
        label = next(iter(words.values()), "")
        return bool(MAYBE_TOTAL.fullmatch(label) and (label or not record[0].strip())) and _adds_up(record, above)
    column = [row[at].strip() for row in above if at < len(row)]
    inner = [cell for cell in column if INNER_TOTAL.search(cell)]
    if inner and at not in used and is_empty(record[:at]):
        raise counts_twice(name, inner[0], at)
    return words[at] not in column  # a word that recurs is a label


def _heads_the_row(record: Record, at: int) -> bool:
    """Whether a word is placed as a label, and not as free text after the values."""
    return is_empty(record[:at]) or any(map(marks_of, record[at:])) or record[at].strip().lower() == "total"


def _refuse_inner_totals(rows: list[Record], used: Collection[int], name: str) -> None:
    """A total on top, or subtotals. Most of the rows so labelled must be the sums of those before or after."""
    places = [place for place, row in enumerate(rows) if INNER_TOTAL.search(" ".join(row))]
    proven = [
        rows[place]
        for before, place, after in zip([-1, *places], places, [*places[1:], len(rows)], strict=False)
        if _adds_up(rows[place], rows[before + 1 : place]) or _adds_up(rows[place], rows[place + 1 : after])
    ]
    if 2 * len(proven) > len(places):
        at = next(at for at, cell in enumerate(proven[0]) if INNER_TOTAL.search(cell))
        if at not in used:
            raise counts_twice(name, proven[0][at].strip(), at)


def counts_twice(name: str, word: str, at: int) -> DataError:
    return DataError(
        f"{name} has totals among its rows, such as {word!r} in column {at + 1}, which would count "
        "twice; leave them out with --where (where=)"
    )


def _adds_up(record: Record, others: list[Record]) -> bool:
    """Whether a row holds the sums of others. Those of a long file are not all seen, so there it may hold more."""
    proofs = 0
    for at, cell in enumerate(record):
        if marks_of(cell):
            parts = [_rough(row[at]) for row in others if at < len(row) and marks_of(row[at])]
            terms = sum(map(bool, parts))
            dwarfs = len(parts) >= LONG and terms >= LONG // 25 and abs(_rough(cell)) >= sum(map(abs, parts))
            if terms and (dwarfs or math.isclose(sum(parts), _rough(cell), rel_tol=1e-9)):
                proofs += terms - 1
    return proofs >= 2


def _rough(number: str) -> float:
    """A numeral's value, taking a mark before three last digits for one of thousands."""
    digits = re.sub(r"[.,](?=\d{3}\b)|[^-+.,\deE]", "", number.replace("\u2212", "-"))
    return float(digits.replace(",", "", digits.count(",") - 1).replace(",", "."))


def _is_remark(record: Record, width: int) -> bool:
    """An average or the like, or words in a row that is short or otherwise empty."""
    label = next(cell.strip() for cell in record if cell.strip())
    is_bare = len(record) < width or is_empty(record[1:])
    return bool(SUMMARY.fullmatch(label)) or (is_bare and not marks_of(label) and (width > 1 or " " in label))


def _is_footnote(record: Record, width: int) -> bool:
    """Words in the first cell alone. A spreadsheet pads them with separators, like a row with blanks."""
    text = record[0].strip()
    if width == 1 or not is_empty(record[1:]) or not re.search(r"[^\W\d]{2}", text):
        return False
    return ": " in text or len(text.split()) > (1 if len(record) < width else 3)
