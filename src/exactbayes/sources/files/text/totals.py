"""Whether a row of a delimited file sums up others, by its label and by its arithmetic."""

from __future__ import annotations

import math
import re
from collections.abc import Collection
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import DataError
from exactbayes.sources.files.numerals import marks_of
from exactbayes.sources.files.text.records import Record, is_empty
from exactbayes.sources.values import BLANKS

WORDS = (
    r"(grand |sub-? ?)?(totals?|total(e|es|t| g[eé]n[eé]ral| geral)|totaal|sum|summ?a|summe|(ins)?gesamt"
    r"|gesamt(ergebnis|summe)|overall|razem|celkem|toplam|yhteensä|итого|всего|合[計计]|[总總][计計]|합계)"
)
TOTAL = re.compile(rf"{WORDS}( ?\(.*\)| ?:.*|[ ,;]+[\d.,]+)?\W*", re.IGNORECASE)
INNER_TOTAL = re.compile(r"\b(sub-?)?totals?\b", re.IGNORECASE)
SUBTOTAL = r"(?i)^\s*(sub-? ?total.*|totals?( ?[:(].*| for .*)?|.* (sub-?)?total)\s*$"  # but not "Total Recall"
MAYBE_TOTAL = re.compile(rf"(.*\W)?({WORDS}|all|summary|result)\b.*", re.IGNORECASE)
ROLLED_UP = BLANKS | {"all", "(all)", "none"}  # what a subtotal has in place of the label that it sums over
CENTRES: dict[str, Any] = {"average": np.mean, "avg": np.mean, "mean": np.mean, "median": np.median}
STATISTICS: dict[str, Any] = CENTRES | {"min": min, "minimum": min, "max": max, "maximum": max}
STATISTICS |= {"count": len, "n": len}
STATISTICS |= dict.fromkeys(["sd", "std", "stdev", "std dev", "std. dev"], partial(np.std, ddof=1))
STATISTIC = re.compile(rf"(?!n\b.)({'|'.join(map(re.escape, sorted(STATISTICS, reverse=True)))})\b.*", re.IGNORECASE)
LONG = 500  # rows; no ordinary row exceeds the sum of so many
LEAST_SURE, SURER = 20, 300  # sums that counts seldom meet by chance, and almost never


class Wanted(NamedTuple):
    """The places of the columns that a request names."""

    named: Collection[int]
    inputs: Collection[int]


def is_closing_total(record: Record, above: list[Record], wanted: Wanted, name: str) -> bool:
    words = _words(record)
    at = next((at for at, word in words.items() if TOTAL.fullmatch(word) and _heads_the_row(record, at)), None)
    if at is None:  # a vaguer label, or none, needs the arithmetic as proof
        return _adds_up(record, above) if _is_vague(record) else _is_bare_sum(record, above, wanted)
    column = [row[at].strip() for row in above if at < len(row)]
    inner = [cell for cell in column if INNER_TOTAL.search(cell)]
    if inner and at not in wanted.named and is_empty(record[:at]):
        raise counts_twice(name, inner[0], at)
    return words[at] not in column  # a word that recurs is a label


def is_opening_total(record: Record, below: list[Record], wanted: Wanted) -> bool:
    """In a table that is sorted by size, an ordinary first row may dwarf the others. So this takes more proof."""
    if any(map(TOTAL.fullmatch, _words(record).values())):
        return _adds_up(record, below)
    return _surely_sum_up([record], below, wanted) if _is_vague(record) else _is_bare_sum(record, below, wanted)


def statistic(record: Record, above: list[Record], wanted: Wanted) -> str | None:
    """The name of the statistic, such as "mean", that a row is labelled with and holds of those above."""
    at, label = next(iter(_words(record).items()), (0, ""))
    if not (found := STATISTIC.fullmatch(label)) or at in wanted.named:
        return None
    word, labels = found[1].lower(), ["".join(row[at : at + 1]).strip() for row in above]
    data = [row for row, other in zip(above, labels, strict=True) if not STATISTIC.fullmatch(other)]
    if label in labels:  # a word that recurs is a label
        return None
    if len(data) >= LONG:  # not all the rows are seen
        return word if label.lower() in CENTRES else None
    columns = [_numerals([record, *data], place) for place in wanted.inputs if _numerals([record], place)]
    if label.lower().strip(":.") != word and not any("." in column[0] for column in columns):
        return None  # "Mean Girls" may well match the mean, if only to a whole number
    return word if columns and all(_rounds_to(column[0], word, column[1:]) for column in columns) else None


def refuse_inner_totals(rows: list[Record], wanted: Wanted, name: str) -> None:
    """Rows that are called totals. Most of them must be the sums of those before or after."""
    places = [place for place, row in enumerate(rows) if INNER_TOTAL.search(" ".join(row))]
    proven = [
        rows[place]
        for before, place, after in zip([-1, *places], places, [*places[1:], len(rows)], strict=False)
        if _adds_up(rows[place], rows[before + 1 : place]) or _adds_up(rows[place], rows[place + 1 : after])
    ]
    if 2 * len(proven) > len(places):
        at = next(at for at, cell in enumerate(proven[0]) if INNER_TOTAL.search(cell))
        if at not in wanted.named:
            raise counts_twice(name, proven[0][at].strip(), at)


def refuse_unnamed_totals(rows: list[Record], wanted: Wanted, name: str) -> None:
    """Of a whole file: the subtotals of a ROLLUP, or an end row that is the sum of the rest, whatever its label."""
    for at, column in enumerate(zip(*rows, strict=False)):
        is_rolled = [cell.strip().lower() in ROLLED_UP for cell in column]
        if at not in wanted.named and any(is_rolled):
            totals, rest = ([row for row, mark in zip(rows, is_rolled, strict=True) if mark == x] for x in (1, 0))
            if _surely_sum_up(totals, rest, wanted, LEAST_SURE if len(totals) > 1 else SURER):
                raise counts_twice(name, totals[0][at].strip(), at)
    for row, rest in ((rows[0], rows[1:]), (rows[-1], rows[:-1])) if rows else ():
        words = _words(row)
        if words and words.keys().isdisjoint(wanted.named) and _surely_sum_up([row], rest, wanted, SURER):
            raise counts_twice(name, words[min(words)], min(words))


def counts_twice(name: str, word: str, at: int) -> DataError:
    return DataError(
        f"{name} has totals among its rows, such as {repr(word) if word else 'those with a blank'} in column {at + 1},"
        " which would count twice; say which rows are data with a --where (where=) on that column, which may keep all"
    )


def _rounds_to(stated: str, word: str, values: list[str]) -> bool:
    places = len(stated.partition(".")[2])
    return len(values) > 1 and abs(STATISTICS[word](list(map(float, values))) - float(stated)) <= 0.51 * 0.1**places


def _words(record: Record) -> dict[int, str]:
    return {at: cell.strip() for at, cell in enumerate(record) if cell.strip() and not marks_of(cell)}


def _heads_the_row(record: Record, at: int) -> bool:
    """Whether a word is placed as a label, and not as free text after the values."""
    return is_empty(record[:at]) or any(map(marks_of, record[at:])) or record[at].strip().lower() == "total"


def _is_vague(record: Record) -> bool:
    """Whether a row has a label such as "All", or none in its first cell or any other."""
    if label := next((word for word in _words(record).values() if word.lower() not in BLANKS), None):
        return bool(MAYBE_TOTAL.fullmatch(label))
    return "".join(record[:1]).strip().lower() in BLANKS and not is_empty(record)


def _is_bare_sum(record: Record, others: list[Record], wanted: Wanted) -> bool:
    """Whether a row has no words, and a blank where no other has one, and each of its numbers is their sum."""
    gaps = [at for at, cell in enumerate(record) if cell.strip().lower() in BLANKS]
    is_alone = any(all("".join(row[at : at + 1]).strip().lower() not in BLANKS for row in others) for at in gaps)
    numbers = wanted._replace(inputs=[at for at, cell in enumerate(record) if marks_of(cell)])
    return is_alone and _words(record).keys() <= set(gaps) and _surely_sum_up([record], others, numbers)


def _adds_up(record: Record, others: list[Record]) -> bool:
    """Whether a row holds the sums of others. Those of a long file are not all seen, so there it may hold more."""
    proofs = 0
    for at, cell in enumerate(record):
        if marks_of(cell):
            stated, *parts = map(float, _numerals([record, *others], at))
            terms = sum(map(bool, parts))
            dwarfs = len(parts) >= LONG and terms >= LONG // 25 and abs(stated) >= sum(map(abs, parts))
            if terms and (dwarfs or math.isclose(sum(parts), stated, rel_tol=1e-9)):
                proofs += terms - 1
    return proofs >= 2


def _surely_sum_up(totals: list[Record], others: list[Record], wanted: Wanted, least: float = LEAST_SURE) -> bool:
    """Whether in every input a few rows hold the sum of the others, once for each level of subtotals."""
    levels = {level for level in (1, 2, 3) if level <= len(totals) <= level * len(others) / 2}
    proofs, size = 0, 1.0  # the larger the sums, the less likely they are to meet by chance
    for at in wanted.inputs:
        if not levels or not (count := len(_numerals(totals, at))):
            return False
        numerals = _numerals([*totals, *others], at)
        stated, parts = list(map(float, numerals[:count])), list(map(float, numerals[count:]))
        if not parts or max(stated) < max(parts):
            return False
        levels = {level for level in levels if math.isclose(sum(stated), level * sum(parts), rel_tol=1e-9)}
        proofs += sum(abs(part) > 1e-6 * max(stated) for part in parts) - 1
        size *= max(*stated, 1.0)
    return bool(levels) and proofs >= 3 and size >= least


def _numerals(rows: list[Record], at: int) -> list[str]:
    """A column's numbers as Python reads them. Unless one of them shows a decimal mark, marks are of thousands."""
    cells = [(row[at], marks_of(row[at])) for row in rows if at < len(row)]
    mark = next((min(marks) for _, marks in cells if len(marks) == 1), "")
    return [
        re.sub(rf"[^-+\deE{mark}]", "", text.replace("\u2212", "-")).replace(",", ".")
        for text, marks in cells
        if marks and (not mark or mark in marks)
    ]
