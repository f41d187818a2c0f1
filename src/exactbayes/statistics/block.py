"""Rows in memory that are reduced together."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from operator import itemgetter
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array
from exactbayes.statistics.formula import Given
from exactbayes.statistics.grouping import Coded, Grouping, Whole
from exactbayes.statistics.stats import Stats, map_leaves
from exactbayes.statistics.terms import Terms

States: TypeAlias = dict[str, Any]  # by the names of the terms
FEW_BLOCKS = 4  # that are quicker to merge one by one than as the rows of an array


class Block(NamedTuple):
    columns: dict[str, Any]  # by input's name: a float for every row, a Given, or a tuple of them
    length: int
    codes: Array | None = None  # each row's group
    groups: int = 0

    def arrays(self) -> list[Given]:
        return [column for value in self.columns.values() for column in split(value)]

    def taken(self, rows: slice | Array) -> Block:
        """A run of the rows, or those that are marked."""
        length = rows.stop - rows.start if isinstance(rows, slice) else int(np.count_nonzero(rows))
        codes = None if self.codes is None else self.codes[rows]
        return Block(each_array(self.columns, itemgetter(rows)), length, codes, self.groups)

    def terms(self, of: Callable[..., Terms]) -> tuple[Terms, Terms]:
        """The quick terms and the costly ones."""
        return by_cost(of(elementwise, **{name: x for name, x in self.columns.items() if name != "weights"}))

    def states(self, terms: Terms) -> States:
        by: Grouping = Whole(self.length) if self.codes is None else Coded(self.codes, self.groups)
        return {name: term.reduce(self.columns.get("weights", 1.0), by) for name, term in terms.items()}


def by_cost(terms: Terms) -> tuple[Terms, Terms]:
    quick: Terms = {}
    costly: Terms = {}
    for name, term in terms.items():
        (costly if term.costly else quick)[name] = term
    return quick, costly


def merged(blocks: Sequence[States], groups: int) -> States:
    parts = list(map(Stats, blocks))
    if groups or len(parts) <= FEW_BLOCKS:
        return blocks[0] if len(parts) == 1 else Stats.combine(parts).states()
    return Stats.combine([map_leaves(lambda *leaves: np.array(leaves), *parts)], Whole(len(parts))).states()


def split(value: Any) -> tuple[Any, ...]:
    """The arrays of one input: none where a number stands for every row."""
    return () if type(value) is float else value if type(value) is tuple else (value,)


def each_array(columns: Mapping[str, Any], change: Callable[[Any], Any]) -> dict[str, Any]:
    return {
        name: value if type(value) is float else tuple(map(change, value)) if type(value) is tuple else change(value)
        for name, value in columns.items()
    }
