"""Count data repeats: a million groups may hold only some tens of thousands of different rows."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from exactbayes.numerics.elementwise import Array

_SAMPLE = 4_096
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def repeats(columns: Sequence[Array]) -> tuple[Array, Array] | None:
    """Some rows that stand for all, and which of them each row equals; None where too few rows repeat.

    Rows are matched through a hash table with no probing. One that loses its slot simply stands for itself.
    """
    length = len(columns[0])
    if length < _SAMPLE or any(column.dtype != np.float64 for column in columns):
        return None
    sample = _hashes([column[:: length // _SAMPLE] for column in columns])
    sample.sort()
    if np.count_nonzero(sample[1:] == sample[:-1]) < len(sample) ** 2 / length:
        return None
    bits = min(length.bit_length(), 20)
    slots = _hashes(columns)
    slots = np.right_shift(slots, np.uint64(64 - bits), out=slots).view(np.int64)
    table: Array = np.full(1 << bits, -1, dtype=np.int32 if length < 2**31 else np.int64)
    table[slots] = np.arange(length, dtype=table.dtype)
    filled = np.flatnonzero(table >= 0)
    rows = table[filled].astype(np.intp)
    table[filled] = np.arange(len(rows))
    index = table.take(slots).astype(np.intp)
    strays = np.flatnonzero(np.logical_or.reduce([column[rows].take(index) != column for column in columns]))
    index[strays] = np.arange(len(rows), len(rows) + len(strays))
    return (np.concatenate([rows, strays]), index) if len(rows) + len(strays) < length / 2 else None


def _hashes(columns: Sequence[Array]) -> Array:
    hashes = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        hashes ^= column.view(np.uint64)
        hashes.byteswap(inplace=True)  # a small whole float has all its bits at the top, where a product loses them
        hashes *= _MIXER
    return hashes
