"""Whole numbers in the smallest type that holds them, over which every later pass is several times quicker."""

from __future__ import annotations

import math
from contextlib import suppress

import numpy as np

from exactbayes.numerics.elementwise import Array, some

LIMIT = 1 << 32  # counts below it add up with no rounding in any block of rows
PIECE = 1 << 18  # values that are still in the cache for a second pass
ROW = 1 << 12  # running totals of a byte each
_UNSIGNED = {size: np.dtype(f"u{size}") for size in (1, 2, 4, 8)}


def ceiling(values: Array) -> float:
    """The largest value if none is negative or NaN, and else NaN. One pass tells, over the bits as unsigned."""
    dtype = values.dtype
    if not dtype.isnative or dtype.itemsize > 8:
        return math.nan
    top = np.maximum.reduce(values.view(_UNSIGNED[dtype.itemsize]), initial=0)
    if dtype.kind != "u" and int(top) >> (8 * dtype.itemsize - 1):
        return math.nan
    return float(top.view(dtype) if dtype.kind == "f" else top)


def total(counts: Array, top: int) -> int:
    """Of counts up to `top`. Bytes are first added as bytes, so far as they cannot overflow, 32 at a stroke."""
    layers = min(255 // max(top, 1), 64)
    if counts.dtype != np.uint8 or layers < 2 or len(counts) < PIECE:
        return int(np.add.reduce(counts, dtype=np.int64))
    even = len(counts) - len(counts) % (layers * ROW)
    folded = np.add.reduce(counts[:even].reshape(-1, layers, ROW), axis=1, dtype=np.uint8)
    return int(np.add.reduce(folded, None, np.min_scalar_type(255 * folded.size))) + int(counts[even:].sum())


def as_counts(values: Array) -> tuple[Array, float] | None:
    """An unsigned copy and the largest value, or None unless every value is a whole number from 0 to LIMIT."""
    if values.dtype == np.int64 and values.flags.aligned:  # NumPy 2.4 skips this check on swapped bytes
        with suppress(ValueError):  # the usual case, in one pass
            return (counts := values.astype(np.uint8, casting="same_value")), ceiling(counts)
    counts, largest = np.empty(len(values), np.uint8), 0.0
    for start in range(0, len(values), PIECE):
        piece = values[rows := slice(start, start + PIECE)]
        if not (top := ceiling(piece)) <= largest:
            if not (largest := top) < LIMIT:
                return None
            counts = counts.astype(np.min_scalar_type(int(top)), copy=False)
        counts[rows] = piece
        if values.dtype.kind == "f" and some(counts[rows] != piece):
            return None
    return counts, largest
