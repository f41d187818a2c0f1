"""Columns in memory, reduced a block of rows at a time on every core. Costly terms wait until they are read."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.parallel import in_blocks
from exactbayes.sources.checks import complete_rows
from exactbayes.sources.columns import each_array, split
from exactbayes.sources.request import Request
from exactbayes.statistics import Coded, Grouping, Stats, Terms, Whole
from exactbayes.statistics.formula import Given
from exactbayes.statistics.labels import MISSING

BLOCK = 3 << 20  # bytes reduced at a time: few enough for the cache, and enough that threads seldom wait for the GIL
MOST_KEPT = 1 << 25  # bytes of rows that a posterior may hold, so as to put off its costly terms
FEW = 1 << 10  # rows that are not worth tallying


class Block(NamedTuple):
    columns: dict[str, Any]  # by input's name: a float, a Given or a tuple of them
    length: int
    codes: Array | None  # each row's group
    groups: int

    def states(self, terms: Terms) -> dict[str, Any]:
        by: Grouping = Whole(self.length) if self.codes is None else Coded(self.codes, self.groups)
        return {name: term.reduce(self.columns.get("weights", 1.0), by) for name, term in terms.items()}

    def terms(self, of: Callable[..., Terms]) -> tuple[Terms, Terms]:
        """The quick terms and the costly ones."""
        return by_cost(of(elementwise, **{name: x for name, x in self.columns.items() if name != "weights"}))

    def arrays(self) -> list[Given]:
        return [column for value in self.columns.values() for column in split(value)]


class Reduced(NamedTuple):
    quick: dict[str, Any]
    costly: Callable[[], dict[str, Any]] | None
    used: int


def reduce_blocks(
    request: Request, columns: Mapping[str, Any], length: int, codes: Array | None, groups: int
) -> tuple[Stats, int]:
    """The statistics, and the number of rows that they hold."""

    def reduced(rows: slice) -> Reduced:
        own = each_array(columns, itemgetter(rows))
        block = Block(own, rows.stop - rows.start, None if codes is None else codes[rows], groups)
        return _reduced(request, *_usable(request, block, rows.start), most_each=MOST_KEPT / max(length, 1))

    parts = in_blocks(reduced, length, _block_length(columns, length, groups))
    if len(parts) == 1:
        return Stats(parts[0].quick, parts[0].costly), parts[0].used
    waiting = [part.costly for part in parts if part.costly]
    quick = _merged([part.quick for part in parts])
    return Stats(quick, partial(_finished, waiting) if waiting else None), sum(part.used for part in parts)


def by_cost(terms: Terms) -> tuple[Terms, Terms]:
    quick = {name: term for name, term in terms.items() if not term.costly}
    return quick, {name: term for name, term in terms.items() if term.costly}


def blanked(request: Request, columns: Mapping[str, Any], keep: Array) -> dict[str, Any]:
    """With NaN for the observation of every row that is skipped."""
    observed = request.inputs[0].name
    return {**columns, observed: Given(np.where(keep, columns[observed], math.nan))}


def _block_length(columns: Mapping[str, Any], length: int, groups: int) -> int:
    if length <= FEW:
        return FEW
    # A count shrinks to about a byte, though adding it to its group's total makes it a double again.
    row_bytes = sum(1 if x.whole and not groups else 8 for value in columns.values() for x in split(value))
    longest = max(BLOCK // max(row_bytes, 1), 32 * FEW, 16 * groups)  # merging a block costs a step for each group
    if length <= (longest if groups else min(longest, BLOCK // 8)):
        return length
    return math.ceil(length / (2 * math.ceil(length / longest / 2)))  # an even number, so that two cores end together


def _usable(request: Request, block: Block, start: int) -> tuple[Block, int]:
    """Without the rows that have a blank or no label, and how many count."""
    columns, length, codes, groups = block
    keep, labelled = complete_rows(request.inputs, columns, start), None
    if codes is not None and codes.min(initial=0) == MISSING:
        labelled = codes != MISSING
        keep = labelled if keep is None else keep & labelled
    if keep is None:
        return block, length
    used = int(np.count_nonzero(keep))
    if request.inputs[0].keeps_gaps:
        columns = blanked(request, columns, keep)
        if (keep := labelled) is None:
            return block._replace(columns=columns), used
    columns = each_array(columns, itemgetter(keep))
    return Block(columns, int(np.count_nonzero(keep)), None if codes is None else codes[keep], groups), used


def _reduced(request: Request, block: Block, used: int, most_each: float) -> Reduced:
    quick, costly = block.terms(request.terms)
    later = _put_off(request.terms, block, most_each) if costly else None
    return Reduced(block.states(quick), later, used)


def _put_off(terms: Callable[..., Terms], block: Block, most_each: float) -> Callable[[], dict[str, Any]]:
    """What gives the costly states: from a narrow copy of the rows if that is small, and else worked out now."""
    code_type = np.min_scalar_type(block.groups)
    if sum(column.array.itemsize for column in block.arrays()) + code_type.itemsize * bool(block.groups) > most_each:
        return _costly_states(terms, block).copy
    copies = each_array(block.columns, lambda column: np.require(column.array, requirements=["OWNDATA"]))
    codes = None if block.codes is None else block.codes.astype(code_type)
    return partial(_from_copies, terms, Block(copies, block.length, codes, block.groups))


@quiet
def _from_copies(terms: Callable[..., Terms], kept: Block) -> dict[str, Any]:
    return _costly_states(terms, kept._replace(columns=each_array(kept.columns, Given)))


def _costly_states(terms: Callable[..., Terms], block: Block) -> dict[str, Any]:
    block = _tallied(block) or block
    return block.states(block.terms(terms)[1])


def _tallied(block: Block) -> Block | None:
    """The distinct rows, weighted by how often they occur, where small counts make them few."""
    inputs = block._replace(columns={name: x for name, x in block.columns.items() if name != "weights"})
    arrays = inputs.arrays()
    if block.length <= FEW or not arrays or not all(column.is_exact for column in arrays):
        return None
    shape = [max(block.groups, 1), *(int(column.ceiling) + 1 for column in arrays)]
    if math.prod(shape) > block.length:
        return None
    key_type = np.min_scalar_type(math.prod(shape))
    keys = key_type.type(0) if block.codes is None else block.codes.astype(key_type)
    for column, extent in zip(arrays, shape[1:], strict=True):
        keys = keys * key_type.type(extent) + column.array.astype(key_type, copy=False)
    frequencies = Coded(keys, math.prod(shape)).sum(block.columns.get("weights", 1.0))
    seen = np.flatnonzero(frequencies)
    codes, *distinct = np.unravel_index(seen, shape)
    columns = each_array(inputs.columns, lambda _: Given(distinct.pop(0))) | {"weights": Given(frequencies[seen])}
    return Block(columns, len(seen), None if block.codes is None else codes, block.groups)


def _finished(waiting: Sequence[Callable[[], dict[str, Any]]]) -> dict[str, Any]:
    return _merged(in_blocks(lambda one: waiting[one.start](), len(waiting), 1))


def _merged(states: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return Stats.combine(list(map(Stats, states))).states()
