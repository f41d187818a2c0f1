"""Checks of arguments. Each returns a float or an array, or raises an error that names the value and the rule."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Real, every, real


def checked(name: str, value: Any, rule: str, holds: Callable[[Real], Any]) -> Real:
    """An argument as a float or a private, read-only array, if it keeps its rule."""
    if type(value) is float and holds(value) is True:
        return value
    try:
        if isinstance(value, str) or value is None:
            raise TypeError
        number = real(value)
    except (TypeError, ValueError, OverflowError):
        raise UsageError(f"{name} is {value!r}, but it must be {rule}") from None
    if not every(good := holds(number)):
        bad = np.broadcast_to(number, np.shape(good)).ravel()[np.argmin(good)]
        raise UsageError(f"{name} is {spelled(bad)}, but it must be {rule}")
    if type(number) is not float:
        number = number.copy()
        number.flags.writeable = False
    return number


def positive(name: str, value: Any) -> Real:
    return checked(name, value, "a finite number above 0", lambda x: (x > 0) & (x < math.inf))


def non_negative(name: str, value: Any) -> Real:
    return checked(name, value, "a finite number of 0 or more", lambda x: (x >= 0) & (x < math.inf))


def finite(name: str, value: Any) -> Real:
    return checked(name, value, "a finite number", lambda x: abs(x) < math.inf)


def number(name: str, value: Any) -> Real:
    return checked(name, value, "a number", lambda x: x == x)


def whole(name: str, value: Any) -> Real:
    return checked(name, value, "a whole number of 0 or more", lambda x: (x >= 0) & (np.floor(x) == x) & (x < math.inf))


def probability(name: str, value: Any) -> Real:
    return checked(name, value, "a probability from 0 to 1", lambda x: (x >= 0) & (x <= 1))


def fraction(name: str, value: Any) -> Real:
    return checked(name, value, "above 0 and below 1, such as 0.95", lambda x: (x > 0) & (x < 1))


def direction(best: Any) -> float:
    """1 where higher is better, and -1 where lower is."""
    if best not in ("max", "min"):
        raise UsageError(f"best is {best!r}, but it must be 'max' or 'min', for whether higher or lower is better")
    return 1.0 if best == "max" else -1.0


def worth_or_sd(worth: Any, sd: Any) -> None:
    if (worth is None) == (sd is None):
        raise UsageError("give either worth= or sd= with the mean")


def ordered(lower: Real, upper: Real) -> tuple[Real, Real]:
    return lower, checked("upper", upper, f"above lower, which is {spelled(lower)}", lambda x: x > lower)
