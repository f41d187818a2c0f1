"""The sufficient statistics of one group or of many."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from exactbayes.numerics.elementwise import Array, Real, quiet, real
from exactbayes.statistics.grouping import APART, Grouping


class Stats:
    """The state of each of a model's terms, as an attribute of the term's name."""

    __slots__ = ("__dict__", "_deferred")

    def __init__(self, states: dict[str, Any], deferred: Callable[[], dict[str, Any]] | None = None) -> None:
        """`deferred` computes further states, when one of them is first read."""
        self.__dict__ = states
        self._deferred = deferred

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self.states():
            raise AttributeError(name)
        return vars(self)[name]

    def __reduce__(self) -> tuple[Any, ...]:
        return Stats, (self.states(),)

    def __repr__(self) -> str:
        return f"Stats({self.states()})"

    def __getitem__(self, index: Any) -> Stats:
        return map_leaves(lambda leaf: real(leaf[index]), self)

    def states(self) -> dict[str, Any]:
        if (deferred := self._deferred) is not None:
            vars(self).update(deferred())
            self._deferred = None
        return vars(self)

    @staticmethod
    @quiet
    def combine(parts: Sequence[Stats], by: Grouping = APART) -> Stats:
        """Merge parts that hold the same groups, in order, then gather their groups as `by` says."""
        merged = {}
        for name, first in parts[0].states().items():
            states = [getattr(part, name) for part in parts]
            is_total = not isinstance(first, tuple)
            merged[name] = by.sum(sum(states[1:], first)) if is_total else first.combine(states, by)
        return Stats(merged)

    @staticmethod
    def concatenate(parts: Sequence[Stats]) -> Stats:
        return map_leaves(lambda *leaves: np.concatenate(leaves), *parts)

    def scaled(self, factor: Real) -> Stats:
        """The statistics if every row had counted `factor` times: one number, or one for each group."""
        return Stats({name: _scaled(state, factor) for name, state in self.states().items()})

    def leaves(self) -> dict[str, Real]:
        """Every float or array in the states, under a dotted name."""
        return dict(leaf for name, state in self.states().items() for leaf in _leaves(name, state))


def map_leaves(function: Callable[..., Any], *trees: Any) -> Any:
    """Apply `function` to the matching floats or arrays of statistics, or states, of one layout."""
    first = trees[0]
    if isinstance(first, Stats):
        return Stats({name: map_leaves(function, *[getattr(t, name) for t in trees]) for name in first.states()})
    if not isinstance(first, tuple):
        return function(*trees)
    mapped = [map_leaves(function, *x) if isinstance(x[0], tuple) else function(*x) for x in zip(*trees, strict=True)]
    return tuple.__new__(type(first), mapped)


def one_per_member(state: Any, length: int) -> Any:
    """A state whose constants are repeated, without a copy, so that every leaf can be indexed."""

    def repeated(leaf: Real) -> Array:
        return np.broadcast_to(leaf, length) if isinstance(leaf, float) else leaf

    return map_leaves(repeated, state)


def _scaled(state: Any, factor: Real) -> Any:
    if isinstance(state, float):
        return state * factor
    return (state.T * factor).T if isinstance(state, np.ndarray) else state.scaled(factor)


def _leaves(name: str, state: Any) -> Iterator[tuple[str, Real]]:
    if not isinstance(state, tuple):
        yield name, state
        return
    for field, branch in zip(getattr(state, "_fields", range(len(state))), state, strict=True):
        yield from _leaves(f"{name}.{field}", branch)
