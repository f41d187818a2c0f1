"""Columns in memory, checked and reduced a block of rows at a time, on every core."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.parallel import in_blocks
from exactbayes.sources.checks import complete_rows
from exactbayes.sources.costly import put_off
from exactbayes.sources.request import Request
from exactbayes.statistics import Stats
from exactbayes.statistics.block import Block, States, merged
from exactbayes.statistics.formula import Given
from exactbayes.statistics.labels import MISSING

BYTES = 3 << 20  # reduced at a time: few enough for the cache, and enough that threads seldom wait for the GIL
SHORT = 1 << 15  # rows that are never split


class Reduced(NamedTuple):
    quick: States
    costly: Callable[[], States] | None
    used: int


def reduce_blocks(request: Request, whole: Block) -> tuple[Stats, int]:
    """The statistics, and the number of rows that they hold."""
    parts = in_blocks(partial(_reduced, request, whole), whole.length, _block_length(whole))
    if len(parts) == 1:
        return Stats(parts[0].quick, parts[0].costly), parts[0].used
    waiting = [part.costly for part in parts if part.costly]
    quick = merged([part.quick for part in parts], whole.groups)
    later = partial(_finished, waiting, whole.groups) if waiting else None
    return Stats(quick, later), sum(part.used for part in parts)


def blanked(request: Request, columns: Mapping[str, Any], keep: Array) -> dict[str, Any]:
    """With NaN for the observation of every row that is skipped."""
    observed = request.inputs[0].name
    return {**columns, observed: Given(np.where(keep, columns[observed], math.nan))}


def _block_length(whole: Block) -> int:
    if whole.length <= SHORT:
        return SHORT
    # Counts are narrowed in pieces that fit the cache, so their blocks may be far longer, unless they go to groups.
    row_bytes = sum(1 / 3 if column.whole and not whole.groups else 8 for column in whole.arrays()) or 1
    longest = max(int(BYTES / row_bytes), SHORT, 16 * whole.groups)  # merging a block costs a step for each group
    if whole.length <= (longest if whole.groups else min(longest, BYTES // 8)):
        return whole.length
    pairs = math.ceil(whole.length / longest / 2)  # so that two cores end together
    return math.ceil(whole.length / pairs / 2)


def _reduced(request: Request, whole: Block, rows: slice) -> Reduced:
    block, used = _usable(request, whole.taken(rows), rows.start)
    quick, costly = block.terms(request.terms)
    return Reduced(block.states(quick), put_off(request.terms, block) if costly else None, used)


def _usable(request: Request, block: Block, start: int) -> tuple[Block, int]:
    """Without the rows that have a blank or no label, and how many count."""
    keep, labelled = complete_rows(request.inputs, block.columns, start), None
    if block.codes is not None and block.codes.min(initial=0) == MISSING:
        labelled = block.codes != MISSING
        keep = labelled if keep is None else keep & labelled
    if keep is None:
        return block, block.length
    used = int(np.count_nonzero(keep))
    if request.inputs[0].keeps_gaps:
        block, keep = block._replace(columns=blanked(request, block.columns, keep)), labelled
    return block if keep is None else block.taken(keep), used


def _finished(waiting: Sequence[Callable[[], States]], groups: int) -> States:
    return merged(in_blocks(lambda one: waiting[one.start](), len(waiting), 1), groups)
