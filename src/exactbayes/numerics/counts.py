"""Whole numbers in the smallest type that holds them, over which every later pass is several times quicker."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.numerics.elementwise import Array, some

LIMIT = 1 << 32  # counts below it add up with no rounding in any block of rows
PIECE = 1 << 17  # values that are still in the cache for a second pass


def ceiling(values: Array) -> float:
    """The largest value if none is negative or NaN, and else NaN. One pass tells, over the bits as unsigned."""
    dtype = values.dtype
    if not dtype.isnative or dtype.itemsize > 8:
        return math.nan
    top = np.maximum.reduce(values.view(f"u{dtype.itemsize}"), initial=0).view(dtype)
    return math.nan if math.copysign(1.0, top) < 0 else float(top)


def total(counts: Array, top: int) -> int:
    """Of counts up to `top`. Bytes are first added as bytes, so far as they cannot overflow, 32 at a stroke."""
    layers = min(255 // max(top, 1), 64)
    if counts.dtype != np.uint8 or layers < 2 or len(counts) < PIECE:
        return int(np.add.reduce(counts, dtype=np.int64))
    even = len(counts) - len(counts) % layers
    folded = np.add.reduce(counts[:even].reshape(layers, -1), dtype=np.uint8)
    return int(np.add.reduce(folded, dtype=np.int64) + np.add.reduce(counts[even:], dtype=np.int64))


def as_counts(values: Array) -> Array | None:
    """An unsigned copy, or None unless every value is a whole number from 0 to LIMIT."""
    counts, most = np.empty(len(values), np.uint8), 255
    for start in range(0, len(values), PIECE):
        piece = values[rows := slice(start, start + PIECE)]
        if not 0 <= (top := ceiling(piece) if values.dtype.kind == "f" else np.bitwise_or.reduce(piece)) < LIMIT:
            return None
        if top > most:
            counts = counts.astype(np.min_scalar_type(int(top)))
            most = np.iinfo(counts.dtype).max
        counts[rows] = piece
        if values.dtype.kind == "f" and some(counts[rows] != piece):
            return None
    return counts
