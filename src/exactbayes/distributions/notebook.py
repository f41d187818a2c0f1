"""A distribution as a notebook shows it: its spelling, over a small table of where its mass is."""

from __future__ import annotations

import math
from html import escape
from typing import Any

import numpy as np

from exactbayes.distributions.base import Law
from exactbayes.distributions.distribution import Distribution
from exactbayes.errors import ExactBayesError

MOST_ROWS = 12
HEADERS = ("mean", "sd", "2.5%", "median", "97.5%")


def html(law: Law) -> str:
    try:
        table = _table(getattr(law, "entries", law))
    except ExactBayesError:  # improper, or of several named parameters
        table = ""
    return f"<div><code>{escape(repr(law)[:1000])}</code>{table}</div>"


def _table(dist: Any) -> str:
    if not isinstance(dist, Distribution):
        return ""
    shape = dist.batch_shape
    shown = dist.flattened(shape)[:MOST_ROWS] if shape else dist
    lower, upper = shown.interval(0.95)
    columns = np.broadcast_arrays(*map(np.atleast_1d, (shown.mean(), shown.std(), lower, shown.median(), upper)))
    rows = [
        f"<th>{', '.join(map(str, index))}</th>" * bool(shape) + _cells(*values)
        for index, *values in zip(np.ndindex(shape), *columns, strict=False)
    ]
    if math.prod(shape) > MOST_ROWS:
        rows.append(f'<td colspan="6">and {math.prod(shape) - MOST_ROWS:,} more</td>')
    headers = "".join(f"<th>{header}</th>" for header in ("",) * bool(shape) + HEADERS)
    body = "".join(f"<tr>{row}</tr>" for row in rows)
    return f"<table><thead><tr>{headers}</tr></thead><tbody>{body}</tbody></table>"


def _cells(mean: float, sd: float, lower: float, median: float, upper: float) -> str:
    """With digits enough to tell the interval's ends apart."""
    ratio = abs(median) / (upper - lower) if upper > lower else 0.0
    digits = 4 + min(math.ceil(math.log10(max(ratio, 1.0))), 13)
    texts = [f"{mean:.{digits}g}", f"{sd:.4g}", *(f"{x:.{digits}g}" for x in (lower, median, upper))]
    return "".join(f"<td>{text}</td>" for text in texts)
