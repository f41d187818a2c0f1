"""The statistics and the evidence of many segments at once, for any model.

Statistics here have one member a row or a segment. A float among them stands for the same value in every member.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from exactbayes.errors import DataError
from exactbayes.inference import Model, routes
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.statistics import Fit, Spread, Stats
from exactbayes.statistics.stats import map_leaves, one_per_member

SMALL_TOTAL = 2_000_000  # even its cube fits an integer


class Block(NamedTuple):
    """Consecutive rows, with everything about them that does not depend on the rows before."""

    heads: Stats  # from the block's first row to each row, as a column
    tails: Stats  # from each row to the block's last
    log_evidence: Array  # [last, first] of each segment inside the block, and -inf where last < first


def log_evidence(model: Model[Any], stats: Stats) -> Real:
    return model.log_constant(stats) + routes.log_kernel_evidence(model, model.prior, stats)


def impossible(model: Model[Any]) -> DataError:
    return DataError(f"the data are impossible, or too large to compute with, under {model!r}")


def streamlined(rows: Stats) -> Stats:
    """The same evidence for less work: without what only the notes read, and with counts that can index a table."""

    def lighter(state: Any) -> Any:
        if isinstance(state, Spread):
            return state._replace(cubes=math.nan)
        if isinstance(state, Fit):
            return state._replace(squares=())
        is_count = isinstance(state, np.ndarray) and np.abs(state).sum() < SMALL_TOTAL and not (state % 1).any()
        return state.astype(np.intp) if is_count else state

    return Stats({name: lighter(state) for name, state in rows.states().items()})


def taken(stats: Any, index: Any) -> Any:
    return map_leaves(lambda leaf: leaf if isinstance(leaf, float) else leaf[index], stats)


def stacked(parts: Sequence[Stats], lengths: Sequence[int]) -> Stats:
    def joined(*leaves: Real) -> Array:
        pairs = zip(leaves, lengths, strict=True)
        return np.concatenate([np.full(length, leaf) if isinstance(leaf, float) else leaf for leaf, length in pairs])

    return map_leaves(joined, *parts)


def running(rows: Stats, length: int) -> Stats:
    """The statistics from the first row to each row, in two merges a row."""
    if length == 1:
        return one_per_member(rows, 1)
    pairs, others = length // 2, (length - 1) // 2
    paired = Stats.combine([taken(rows, slice(0, 2 * pairs, 2)), taken(rows, slice(1, None, 2))])
    to_odd = running(paired, pairs)
    to_even = Stats.combine([taken(to_odd, slice(others)), taken(rows, slice(2, None, 2))])
    places = np.r_[0, 1:length:2, 2:length:2]
    found = stacked([taken(rows, slice(1)), to_odd, to_even], [1, pairs, others])
    return taken(found, np.argsort(places, kind="stable"))


def blocks(model: Model[Any], rows: Stats, first: int, count: int, size: int) -> list[Block]:
    """`count` blocks of `size` rows from row `first` on.

    The segments of all the blocks grow together, a row at a time. They then share one length, so that whatever
    depends on the length alone is computed once.
    """
    rows = taken(rows, first + np.arange(count * size).reshape(count, size).T.ravel())  # by place, then block
    evidence = np.full((count, size, size), -math.inf)
    heads, tails, growing = [], [], rows
    for extra in range(size):
        firsts = np.arange(size - extra)
        members = count * len(firsts)
        if extra:
            growing = Stats.combine([taken(growing, slice(members)), taken(rows, slice(-members, None))])
        found = np.broadcast_to(log_evidence(model, growing), members)
        evidence[:, firsts + extra, firsts] = found.reshape(-1, count).T
        heads.append(taken(growing, np.arange(count)))
        tails.append(taken(growing, np.arange(-count, 0)))
    all_heads, all_tails = (stacked(ends, [count] * size) for ends in (heads, tails[::-1]))
    return [
        Block(taken(all_heads, np.s_[at::count, None]), taken(all_tails, np.s_[at::count]), evidence[at])
        for at in range(count)
    ]
