"""The named inputs of a model, and the values that each may hold."""

from __future__ import annotations

import math
import sys
from dataclasses import dataclass
from typing import Any

LARGEST = sys.float_info.max
SMALLEST = math.ulp(0.0)


@dataclass(frozen=True)
class Support:
    """The numbers from `lower` to `upper`, both included. `rule` completes "... must be"."""

    rule: str
    lower: float = -LARGEST
    upper: float = LARGEST
    whole: bool = False

    def allows(self, value: Any) -> Any:
        inside = (value >= self.lower) & (value <= self.upper)
        return inside & (value % 1 == 0) if self.whole else inside


REAL = Support("a finite number")
POSITIVE = Support("a finite number above 0", lower=SMALLEST)
NON_NEGATIVE = Support("a finite number of 0 or more", lower=0.0)
COUNT = Support("a whole number of 0 or more", lower=0.0, whole=True)
OUTCOME = Support("0 or 1 (or true or false, yes or no)", lower=0.0, upper=1.0, whole=True)


@dataclass(frozen=True)
class Input:
    """One named input: a keyword of `update` and a flag of the command line."""

    name: str
    support: Support
    help: str
    default: float | None = None
    optional: bool = False  # a condition that may be left out, though it has no default
    at_most: str | None = None  # another input, which this one may not exceed in any row
    needs: str | None = None  # another input, which must be above zero wherever this one is
    many: bool = False  # a matrix or a list of columns; terms receive a tuple of columns
    by_column: bool = False  # whether a list of arrays may be those columns, and not rows
    categorical: bool = False  # terms receive each value's position among the levels
    keeps_gaps: bool = False  # terms receive NaN for a row that is skipped, since its place matters
    levels: str | None = None  # the model's constant that lists the categories, or names the many columns


WEIGHTS = Input("weights", NON_NEGATIVE, "How many times each row counts.")
