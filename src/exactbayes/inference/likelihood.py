"""The likelihood of some statistics, as a factor that the quadrature multiplies with any prior."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.numerics import elementwise
from exactbayes.numerics.elementwise import Array, Real, quiet, real
from exactbayes.numerics.points import Points, Range
from exactbayes.statistics import APART, Stats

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
        return self.model.peaks(self.stats)


def row_stats(model: Model[Any], x: Real, conditions: tuple[Real, ...]) -> Stats:
    """The statistics of one row that observes x, under conditions in the order of the model's."""
    inputs = {wanted.name: wanted.default for wanted in model.inputs if wanted.default is not None}
    inputs |= {wanted.name: value for wanted, value in zip(model.conditions, conditions, strict=True)}
    terms = model.terms(elementwise, **{model.inputs[0].name: real(x)}, **inputs)
    return Stats({name: term.reduce(1.0, APART) for name, term in terms.items()})
