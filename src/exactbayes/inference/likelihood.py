"""The likelihood of some statistics, as a factor that the quadrature multiplies with any prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.numerics.elementwise import Array, Real, quiet
from exactbayes.numerics.points import Points, Range
from exactbayes.statistics import Stats

if TYPE_CHECKING:
    from exactbayes.inference.model import Model


class Likelihood(Factor):
    parameters = ("model", "names", "states")
    model: Model[Any]
    names: tuple[str, ...]
    states: tuple[Any, ...]

    @staticmethod
    def of(model: Model[Any], stats: Stats) -> Likelihood:
        states = vars(stats)  # deferred states serve only the constant, which is left out
        return Likelihood.unchecked(model=model, names=tuple(states), states=tuple(states.values()))

    def __repr__(self) -> str:
        return f"{self.model.name} likelihood"

    @property
    def stats(self) -> Stats:
        return Stats(dict(zip(self.names, self.states, strict=True)))

    @property
    def support(self) -> Range:
        return self.model.allowed(self.stats)

    def _logpdf(self, x: Array) -> Real:
        return self.model.log_kernel(x, self.stats)

    def _log_density(self, at: Points) -> tuple[Real, Real]:
        return self._logpdf(at.anchor), self.model.log_kernel_change(at, self.stats)

    @quiet
    def _landmarks(self) -> Landmarks:
        return [self.model.peak(self.stats)]
