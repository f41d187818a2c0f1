"""The columns of a result, and how their values read."""

from __future__ import annotations

import math
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

from exactbayes.numerics.elementwise import Real

# An estimate takes as many digits as tell its row's interval's ends apart; a number takes six.
Style: TypeAlias = Literal["estimate", "number", "count", "probability", "percent", "share", "rank", "text"]

BLANK = "-"


class Field(NamedTuple):
    """A column. One named `lower` or `..._lower` reads as an interval with the next."""

    name: str
    values: Real
    style: Style = "estimate"
    header: str = ""
    shown: bool = True  # to people; CSV, JSON and frames hold every field


def number(value: float) -> str:
    return f"{value:.6g}"


def count(value: float) -> str:
    return f"{value:,.0f}" if value == round(value) or value >= 1e4 else f"{value:,.6g}"


def probability(value: float) -> str:
    """Never rounded to a certainty that it does not have."""
    return ">0.999999" if value > 0.999999 else "<0.000001" if value < 1e-6 else f"{value:.6f}"


def percent(value: float) -> str:
    return f"{100 * value:+.5f}%" if 1e-6 <= abs(value) < 1e4 else f"{100 * value:+.3g}%"


def level_text(level: float) -> str:
    return f"{100 * level:.10g}%"


def printable(text: Any) -> str:
    """Text with its control characters spelled out, so that it cannot drive a terminal."""
    text = str(text)
    if text.isprintable():
        return text
    return "".join(ascii(c)[1:-1] if _is_control(c) else c for c in text)


def _is_control(character: str) -> bool:
    """The two joiners are not: they are part of emoji, and of Persian and Indic words."""
    return unicodedata.category(character) in ("Cc", "Cf", "Cs", "Zl", "Zp") and character not in "\u200c\u200d"


def estimate_format(lower: float, upper: float) -> str:
    """The format with four digits of an interval's width, and six decimals where the size allows."""
    size, width = max(abs(lower), abs(upper)), upper - lower
    if not 0 < size < math.inf or not width >= 0:
        return ".6g"
    first = math.floor(math.log10(size))
    last = max(math.floor(math.log10(width)) - 3 if width else first - 5, first - 16)
    if not -7 < first < 15:
        return f".{max(first - last, 5)}e"
    return f".{max(-last, min(6, 7 - first), 0)}f"


def rounded(value: float, ends: tuple[float, float], is_whole: bool = False) -> str:
    """A value for a sentence: to three digits of the width of the interval that it goes with."""
    width = ends[1] - ends[0]
    if not (1e-9 < width < 1e15 and abs(value) < 1e15):
        return count(value) if is_whole else format(value, estimate_format(*ends))
    decimals = 0 if is_whole else max(2 - math.floor(math.log10(width)), 0)
    would_read_as_zero = not is_whole and ends[0] >= 0 and 0 < value < width / 100
    return f"{value:.2g}" if would_read_as_zero else f"{value:z,.{decimals}f}"


def stated(value: float, ends: tuple[float, float], is_percent: bool = False, is_signed: bool = False) -> str:
    """The same as a percentage, or with its sign, where it reads better so."""
    factor = 100 if is_percent else 1
    if not math.isfinite(value):
        return BLANK
    digits = rounded(factor * value, (factor * ends[0], factor * ends[1]))
    sign = "+" if is_signed and value > 0 else ""
    return f"{sign}{digits}%" if is_percent else f"{sign}{digits}"


def chance(value: float) -> str:
    """A probability for a sentence, never rounded to a certainty."""
    return "over 99.9%" if value > 0.9995 else "under 0.1%" if value < 0.0005 else f"{value:.1%}"


def estimate_formats(lowers: Sequence[float], uppers: Sequence[float]) -> list[str]:
    """A format for each row: the same for all, so that they line up, unless their scales are far apart."""
    formats = list(map(estimate_format, lowers, uppers))
    decimals = [int(spec[1:-1]) for spec in formats if spec.endswith("f")]
    if not decimals or max(decimals) - min(decimals) > 4:
        return formats
    return [f".{max(decimals)}f" if spec.endswith("f") else spec for spec in formats]


_STYLES: dict[str, Callable[[float], str]] = {
    "number": number,
    "count": count,
    "probability": probability,
    "percent": percent,
    "share": "{:.1%}".format,
    "rank": "{:,.1f}".format,
}


def cell(value: Any, style: Style, estimate: str) -> str:
    if style == "text":
        return BLANK if value is None else printable(value)
    if not math.isfinite(value):
        return BLANK if math.isnan(value) else str(value)
    return format(value, estimate) if style == "estimate" else _STYLES[style](value)
