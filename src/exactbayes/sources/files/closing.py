"""The bottom of a delimited file: totals, footnotes and empty rows, none of which is data."""

from __future__ import annotations

import math
import re
from collections.abc import Collection

from exactbayes.errors import DataError
from exactbayes.sources.files.numerals import marks_of
from exactbayes.sources.files.records import Record, is_aside, is_empty, records

WORDS = r"(grand |sub-? ?)?(totals?|totale|totaal|sum|summe|gesamt|gesamtergebnis|overall)"
TOTAL = re.compile(rf"{WORDS}( ?\(.*\)| ?:.*|[ ,;]+[\d.,]+)?\W*", re.IGNORECASE)
MAYBE_TOTAL = re.compile(rf"(.* )?({WORDS}|all)\b.*|", re.IGNORECASE)


def closing_lines(
    tail: list[str], sample: list[Record], separator: str, width: int, used: Collection[int], name: str
) -> tuple[int, tuple[str, ...]]:
    """How many of a file's last lines to leave out, and the notes that say so.

    `sample` holds the rows that were seen, the last ones among them, and `used` the columns that the request names.
    """
    rows, notes, count = [record for record in sample if not is_aside(record, width)], [], 0
    for line in reversed(tail):
        record = next(records([line], separator))
        if line.count('"') % 2:  # the end of a cell of several lines
            break
        if not is_aside(record, width):
            del rows[-1:]
            if _is_total(record, rows, used, name):
                notes.append(f"The closing row of totals in {name} was left out: {line.strip()[:60]!r}.")
            elif _is_footnote(record, width):
                notes.append(f"A line below the rows of {name} was left out: {line.strip()[:60]!r}.")
            else:
                break
        count += 1
    return count, tuple(reversed(notes))


def _is_total(record: Record, above: list[Record], used: Collection[int], name: str) -> bool:
    words = {at: cell.strip() for at, cell in enumerate(record) if cell.strip() and not marks_of(cell)}
    at = next((at for at, word in words.items() if TOTAL.fullmatch(word)), None)
    if at is None:  # a vaguer label, or none, needs the arithmetic as proof
        label = next(iter(words.values()), "")
        return bool(MAYBE_TOTAL.fullmatch(label) and (label or not record[0].strip())) and _adds_up(record, above)
    column = [row[at].strip() for row in above if at < len(row)]
    inner = [cell for cell in column if re.search(r"\b(sub-?)?totals?\b", cell, re.IGNORECASE)]
    if inner and at not in used and is_empty(record[:at]):
        raise DataError(
            f"{name} has totals among its rows, such as {inner[0]!r} in column {at + 1}, which would count "
            "twice; leave them out with --where (where=)"
        )
    return words[at] not in column  # a word that recurs is a label


def _adds_up(record: Record, above: list[Record]) -> bool:
    proofs = 0
    for at, cell in enumerate(record):
        if marks_of(cell):
            parts = [_rough(row[at]) for row in above if at < len(row) and marks_of(row[at])]
            if math.isclose(sum(parts), _rough(cell), rel_tol=1e-9):
                proofs += sum(map(bool, parts)) - 1
    return proofs >= 2


def _rough(number: str) -> float:
    """A numeral's value, taking a mark before three last digits for one of thousands."""
    digits = re.sub(r"[.,](?=\d{3}\b)|[^-+.,\deE]", "", number.replace("\u2212", "-"))
    return float(digits.replace(",", "", digits.count(",") - 1).replace(",", "."))


def _is_footnote(record: Record, width: int) -> bool:
    """Words in the first cell alone. A spreadsheet pads them with separators, like a row with blanks."""
    text = record[0].strip()
    if width == 1 or not is_empty(record[1:]) or not re.search(r"[^\W\d]{2}", text):
        return False
    return ": " in text or len(text.split()) > (1 if len(record) < width else 3)
