"""Values as people type them on a command line."""

from __future__ import annotations

import csv
import re
from collections.abc import Sequence
from typing import Any

import click


def number(text: str) -> float:
    """A number, or a percentage."""
    plain = str(text).strip().replace("\N{MINUS SIGN}", "-")
    try:
        return float(plain[:-1].strip() + "e-2" if plain.endswith("%") else plain)
    except ValueError:
        raise click.BadParameter(f"{text!r} is not a number; write it like 0.05, 5% or 1500") from None


NUMBER = click.types.FuncParamType(number)


def items(flags: Sequence[str]) -> list[str]:
    """The items of a flag that may be repeated or hold a list. Double quotes protect a comma."""
    return [item.strip() for text in flags for row in csv.reader([text], skipinitialspace=True) for item in row]


def may_be_one_number(flags: Sequence[str]) -> bool:
    """Whether a list of two or more, like 1,500, could as well be one number with its thousands marked."""
    return len(flags) == 1 and re.fullmatch(r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", flags[0]) is not None


def matrix(text: str) -> Any:
    """A vector as 1,2 or a matrix as 1,0;0,1."""
    rows = [[number(item) for item in items([row])] for row in text.split(";")]
    return rows if len(rows) > 1 else rows[0]
