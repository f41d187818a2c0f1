"""What every distribution of a vector or a matrix can answer, one entry at a time."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, ClassVar

import numpy as np

from exactbayes.distributions.arguments import finite
from exactbayes.distributions.base import Law
from exactbayes.distributions.distribution import Distribution
from exactbayes.errors import UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, exp, real


class Joint(Law):
    """A distribution of several numbers at once.

    Densities and draws are of the whole. Every other answer is of each entry alone, along the last axes.
    """

    axes: ClassVar[int] = 1  # of one value: 1 for a vector, 2 for a matrix

    @cached_property
    def entries(self) -> Distribution:
        """The distribution of each entry alone, as one array of distributions."""
        self._require_proper()
        return self._entries()

    def mean(self) -> Real:
        return self.entries.mean()

    def var(self) -> Real:
        return self.entries.var()

    def std(self) -> Real:
        return self.entries.std()

    def median(self) -> Real:
        return self.entries.median()

    def mode(self) -> Real:
        return self.entries.mode()

    def ppf(self, p: Real) -> Real:
        return self.entries.ppf(p)

    def interval(self, level: float = 0.95) -> tuple[Real, Real]:
        return self.entries.interval(level)

    def hdi(self, level: float = 0.95) -> tuple[Real, Real]:
        return self.entries.hdi(level)

    def prob(self, above: Real | None = None, below: Real | None = None) -> Real:
        return self.entries.prob(above, below)

    def logpdf(self, value: Any) -> Real:
        raise UsageError(f"{type(self).__name__} has no density: use pmf or logpmf")

    def pdf(self, value: Any) -> Real:
        return exp(self.logpdf(value))

    def logpmf(self, value: Any) -> Real:
        raise UsageError(f"{type(self).__name__} has a density: use pdf or logpdf")

    def pmf(self, value: Any) -> Real:
        return exp(self.logpmf(value))

    def _entries(self) -> Distribution:
        raise UsageError(f"{self!r} is of several parameters; choose one with marginal(name)")

    def _masked(self, values: Any, axes: int = 0) -> Any:
        proper = self._require_proper()
        return real(values if every(proper) else np.where(padded(proper, axes), values, np.nan))

    def _masked_draws(self, draws: Any, ndim: int) -> Any:
        if isinstance(draws, tuple):
            return tuple(self._masked_draws(part, ndim) for part in draws)
        return self._masked(draws, np.ndim(draws) - ndim) if np.asarray(draws).dtype.kind == "f" else draws


def padded(values: Real, axes: int = 1) -> Real:
    """One value for each member of a batch, made to broadcast against its vectors, or its matrices."""
    return values[(..., *(None,) * axes)] if isinstance(values, np.ndarray) else values


def shaped(name: str, value: Any, *shape: int) -> Array:
    """An argument as an array whose last axes have this shape."""
    array = np.atleast_1d(finite(name, value))
    if array.shape[-len(shape) :] != shape:
        wanted = " by ".join(map(str, shape))
        raise UsageError(f"{name} has the shape {array.shape}, but it must hold {wanted} numbers")
    return array


def pair(value: Any, first: str, second: str) -> Any:
    """The argument that states two parameters at once: in order, or by name."""
    if isinstance(value, Mapping):
        value = (value[first], value[second]) if value.keys() == {first, second} else ()
    if not hasattr(value, "__len__") or len(value) != 2:
        raise UsageError(f"there are two parameters: give the pair ({first}, {second})")
    return value
