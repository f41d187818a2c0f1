"""Numbers as they are written in files: with a decimal point or comma, and with thousands set apart."""

from __future__ import annotations

import re

from exactbayes.sources.files.duck import literal
from exactbayes.sources.values import BLANKS

SPACES = " \t\u00a0\u2009\u202f"
MINUS = "\u2212"
OTHER = {".": ",", ",": "."}


def _spelling(mark: str) -> str:
    """The pattern of a number with this decimal mark, for Python and DuckDB alike."""
    groups = f"[1-9][0-9]{{0,2}}(?:[{OTHER[mark]}'\u2019{SPACES}][0-9]{{3}})+"
    lakhs = "|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" * (mark == ".")
    digits = f"(?:(?:{groups}{lakhs}|[0-9]+)(?:[{mark}][0-9]*)?|[{mark}][0-9]+)"
    return f"[{SPACES}]*[-+{MINUS}]?{digits}(?:[eE][-+]?[0-9]+)?[{SPACES}]*"


SPELLINGS = {mark: re.compile(_spelling(mark)) for mark in OTHER}


def marks_of(text: str) -> set[str]:
    """The decimal marks under which `text` is a number."""
    return {mark for mark, spelling in SPELLINGS.items() if spelling.fullmatch(text)}


def number_sql(text: str, mark: str) -> str:
    """Doubles from the SQL `text`: null where blank, and infinite where unreadable. Most stop at the cast."""
    quick = text if mark == "." else f"replace(replace({text}, '.', '?'), ',', '.')"
    quick = f"CASE WHEN NOT contains({text}, '_') THEN {quick} END"  # the cast would read 2024_01 as a number
    apart = f"{OTHER[mark]}'\u2019{SPACES}"
    digits = f"translate({text}, {literal(mark + MINUS + apart)}, '.-')"
    blanks = ", ".join(map(literal, sorted(BLANKS)))
    return f"""coalesce(nullif(try_cast({quick} AS DOUBLE), 'nan'::DOUBLE), CASE
        WHEN {text} IS NULL OR lower(trim({text}, {literal(SPACES)})) IN ({blanks}) THEN NULL
        WHEN regexp_full_match({text}, {literal(SPELLINGS[mark].pattern)}) THEN try_cast({digits} AS DOUBLE)
        ELSE 'inf'::DOUBLE END)"""
