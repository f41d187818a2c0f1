"""Which of the point and the comma is a column's decimal mark."""

from __future__ import annotations

from collections.abc import Iterable

from exactbayes.errors import DataError
from exactbayes.sources.files.numerals import marks_of


def marked(texts: Iterable[str]) -> list[str]:
    """The numbers that hold a point or a comma."""
    return [text.strip() for text in texts if ("." in text or "," in text) and marks_of(text)]


def decimal_mark(
    own: list[str], others: list[str], separator: str, whole: bool, column: str, earlier: str | None
) -> str:
    """From the column's `marked` numbers or, where each reads both ways, from other columns and an earlier file."""
    if proven := _proven(own) if own else [earlier or "."]:
        return str(proven[0])
    if earlier and whole:  # a count that is misread is a fraction, and an error
        return str(earlier)
    marks = {_likely(own, others, separator, whole), earlier} - {None}
    if len(marks) == 1:
        return str(marks.pop())
    raise DataError(
        f"{column} holds {own[0]!r}, which may have a decimal mark or a thousands mark; "
        "say which mark is the decimal one with --decimal . or --decimal , (decimal=)"
    )


def _likely(own: list[str], others: list[str], separator: str, whole: bool) -> str | None:
    custom = {";": ",", "\t": None}.get(separator, ".")  # what the separator suggests
    if whole and not all(text.endswith("000") for text in own):  # a count has no fraction
        return custom or "."
    elsewhere, points = set(_proven(others)), all("." in text for text in own)
    if elsewhere == {","} and separator != ",":
        return ","
    if elsewhere == {"."} and (points or custom != ","):
        return "."
    return "." if not elsewhere and custom == "." and (points or separator == ",") else None


def _proven(numbers: list[str]) -> list[str]:
    """The mark of each number that reads only one way."""
    return [marks.pop() for marks in map(marks_of, numbers) if len(marks) == 1]
