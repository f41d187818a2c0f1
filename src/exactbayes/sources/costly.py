"""Terms that only the evidence and the notes need. They wait, on a copy of their rows, until one is read."""

from __future__ import annotations

import math
import weakref
from collections.abc import Callable
from functools import partial

import numpy as np

from exactbayes.numerics.elementwise import quiet
from exactbayes.numerics.parallel import in_blocks
from exactbayes.statistics import Coded, Terms
from exactbayes.statistics.block import Block, States, each_array, merged
from exactbayes.statistics.formula import Given

MOST_KEPT = 1 << 28  # bytes of such copies in the whole process. Beyond them, the terms are worked out at once
FEW = 1 << 10  # rows that are not worth counting towards that, or tallying
PIECE = 1 << 16  # rows whose many temporary arrays fit in the cache

_kept: list[int] = []  # the size of each copy


def put_off(terms: Callable[..., Terms], block: Block) -> Callable[[], States]:
    """The function that gives the costly states of these rows, whatever becomes of the caller's arrays."""
    codes = None if block.codes is None else block.codes.astype(np.min_scalar_type(block.groups))
    size = sum(column.array.nbytes for column in block.arrays()) + (0 if codes is None else codes.nbytes)
    if block.length > FEW and sum(_kept) + size > MOST_KEPT:
        return _states(terms, block).copy
    copies = each_array(block.columns, lambda column: Given(np.require(column.array, requirements=["OWNDATA"])))
    later = partial(_states, terms, Block(copies, block.length, codes, block.groups))
    if block.length > FEW:
        _kept.append(size)
        weakref.finalize(later, _kept.remove, size)
    return later


@quiet
def _states(terms: Callable[..., Terms], block: Block) -> States:
    block = _tallied(block) or block

    def reduced(rows: slice) -> States:
        piece = block.taken(rows)
        return piece.states(piece.terms(terms)[1])

    return merged(in_blocks(reduced, block.length, max(PIECE, 16 * block.groups)), block.groups)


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
