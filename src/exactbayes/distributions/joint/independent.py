"""Separate beliefs about each of several named parameters."""

from __future__ import annotations

from collections.abc import Sequence, Sized
from functools import reduce
from typing import Any

import numpy as np

from exactbayes.distributions.convert import as_distribution
from exactbayes.distributions.distribution import Distribution
from exactbayes.distributions.joint.base import Joint
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Real


class Named(Joint):
    """A distribution of some named numbers. A value is a tuple of them, in the order of `names`."""

    names: tuple[str, ...]

    def marginal(self, name: str) -> Distribution:
        if name not in self.names:
            raise UsageError(f"there is no parameter {name!r}; the choices are {' and '.join(map(repr, self.names))}")
        return self._marginal(name)

    def _marginal(self, name: str) -> Distribution:
        raise NotImplementedError


class Independent(Named):
    """A prior for each parameter by name, none of which says anything about another.

    >>> from exactbayes import Gamma
    >>> Independent(shape=Gamma(2, rate=1), rate=Gamma(1, rate=4)).marginal("rate").mean()
    0.25
    """

    parameters = ("names", "parts")
    log_area = 0.0
    parts: tuple[Distribution, ...]

    def __init__(self, **parts: Any) -> None:
        if not parts:
            raise UsageError("give a distribution for each parameter by name, like Independent(shape=Gamma(2, rate=1))")
        self._set(names=tuple(parts), parts=tuple(map(as_distribution, parts.values())))

    def __repr__(self) -> str:
        return f"Independent({', '.join(f'{name}={part!r}' for name, part in self.by_name.items())})"

    @property
    def by_name(self) -> dict[str, Distribution]:
        return dict(zip(self.names, self.parts, strict=True))

    @property
    def proper(self) -> Any:
        return reduce(np.logical_and, (part.proper for part in self.parts))

    def logpdf(self, value: Sequence[Real]) -> Real:
        """The joint log density at a value for each parameter, in order."""
        if not isinstance(value, Sized) or len(value) != len(self.names):
            raise UsageError(f"give a value for each of {', '.join(self.names)}, not {value!r}")
        return sum(part.logpdf(x) for part, x in zip(self.parts, value, strict=True))

    def _marginal(self, name: str) -> Distribution:
        return self.by_name[name]

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Real, ...]:
        return tuple(part._sample(shape, rng) for part in self.parts)
