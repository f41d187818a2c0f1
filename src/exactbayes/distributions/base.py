"""The two things that a distribution can be: a factor to integrate, and a law to draw from."""

from __future__ import annotations

import math
from typing import Any, ClassVar, Self, TypeAlias

import numpy as np

from exactbayes.distributions.arguments import number
from exactbayes.distributions.batch import Batch
from exactbayes.errors import ImproperError, UsageError
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, every, real, some
from exactbayes.numerics.points import LINE, Points, Range

Landmarks: TypeAlias = list[tuple[Real, Real]]  # centres and widths; a NaN width marks a kink or a jump
Size: TypeAlias = int | tuple[int, ...] | None
Seed: TypeAlias = "int | np.random.Generator | None"  # quoted, so that numpy.random loads on use


class Factor(Batch):
    """A positive function that the quadrature can multiply with others: a density, or a likelihood."""

    @property
    def support(self) -> Range:
        """The least and the greatest value possible."""
        return LINE

    def _logpdf(self, x: Array) -> Real:
        raise NotImplementedError

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        """`_logpdf` at the anchors, and its change from there to the points."""
        return 0.0, self._logpdf(at.x)

    def _log_change(self, at: Points) -> Real:
        return self._log_density(at)[1]

    def _landmarks(self) -> Landmarks:
        """Where the function has its features."""
        raise NotImplementedError


class Law(Batch):
    """A distribution of anything: one number, or several jointly."""

    by_quadrature: ClassVar[bool] = False  # rather than in closed form

    @classmethod
    def improper(cls, **parameters: Any) -> Self:
        """A limit of the family that has no finite area, such as `Gamma.improper(shape=0.5, rate=0)`."""
        if set(parameters) != set(cls.parameters):
            raise UsageError(f"{cls.__name__}.improper takes {', '.join(cls.parameters)}, by name")
        return cls.unchecked(**{name: number(name, parameters[name]) for name in cls.parameters})

    @property
    def proper(self) -> Any:
        """Whether the area is finite: one answer for each member of an array."""
        return True

    def __repr__(self) -> str:
        spelling = super().__repr__()
        return spelling if some(self.proper) else spelling.replace("(", ".improper(", 1)

    def _repr_html_(self) -> str:
        from exactbayes.distributions.notebook import html

        return html(self)

    def marginal(self, name: str) -> Law:
        """The distribution of one named parameter of several."""
        raise UsageError(f"{type(self).__name__} is the distribution of one parameter, and has no {name!r}")

    def vaguer(self) -> Law:
        """For a joint distribution: a far vaguer member of its family, to make a prior robust with."""
        raise UsageError(f"there is no standard vague {type(self).__name__}; give the vague part with vague=")

    def sample(self, size: Size = None, rng: Seed = None) -> Any:
        """Random draws, of shape `size + batch_shape`. `rng` is a seed or a NumPy generator."""
        self._require_proper()
        leading = () if size is None else tuple(np.atleast_1d(size).tolist())
        if not all(isinstance(length, int) and length >= 0 for length in leading):
            raise UsageError(f"size is {size!r}, but it must be a whole number of 0 or more")
        with np.errstate(all="ignore"):
            shape = leading + self.batch_shape
            return self._masked_draws(self._sample(shape, np.random.default_rng(rng)), len(shape))

    def to_scipy(self) -> Any:
        """The same distribution, frozen, in `scipy.stats`."""
        from scipy import stats

        self._require_proper()
        family, *arguments = self._in_scipy()
        return getattr(stats, family)(*arguments)

    def _in_scipy(self) -> tuple[Any, ...]:
        raise UsageError(f"SciPy has no family for {type(self).__name__}")

    def _masked_draws(self, draws: Any, ndim: int) -> Any:
        return self._masked(draws)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Any:
        raise NotImplementedError

    def _require_proper(self) -> Any:
        """A lone improper distribution raises. In an array it gives NaN, and does not stop the others."""
        if self.batch_shape:
            return self._proper_members
        if not self.proper:
            raise ImproperError(f"{self!r} is improper: it has no finite area. Add data, or use a proper prior")
        return True

    @cached_property
    def _proper_members(self) -> Any:
        return every(proper := self.proper) or proper

    def _masked(self, values: Real) -> Any:
        proper = self._require_proper()
        return real(values if every(proper) else np.where(proper, values, math.nan))
