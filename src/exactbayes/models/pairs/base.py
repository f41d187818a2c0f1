"""Models of two parameters with no closed normaliser: one quadrature inside another.

The outer parameter is a shape or a concentration. The marginal of either parameter is its prior times a section:
the other's prior mean of the likelihood.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from exactbayes.distributions import Distribution, Independent, Law, Mixture
from exactbayes.distributions.arguments import checked
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.expectation import Curve
from exactbayes.distributions.joint.base import pair
from exactbayes.distributions.joint.independent import Named
from exactbayes.distributions.product import Area, Product
from exactbayes.errors import AccuracyError, UsageError
from exactbayes.inference import Model, priors
from exactbayes.inference.compound import Averaged
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Real, quiet, real, some
from exactbayes.numerics.points import Range
from exactbayes.numerics.special import LOG_TWO_PI
from exactbayes.statistics import Stats

Mark = tuple[Real, Real]  # where a likelihood peaks, and its width there

FAR = 1e6  # a log likelihood this far below its peak is too rough to integrate
THIN = 1e-7  # and a peak this thin is a Normal's to 14 digits


class PairModel(Model[Any]):
    """A subclass sums up its statistics as a `fit`, a NamedTuple, and works on that.

    A fit has a `gap`, which is about 1 / (2 * outer) and is small for values that are alike, and its `rounding`.
    """

    family: type[Any] = Named
    has_closed_evidence = False
    is_joint = True
    default_prior_name = "vague"
    outer: str
    ranges: tuple[Range, Range]
    inner_family: type[Distribution] = Distribution  # what the other parameter's prior must be

    def fit(self, stats: Stats) -> Any:
        raise NotImplementedError

    def kernel(self, pair: list[Real], fit: Any) -> Real:
        raise NotImplementedError

    def marginal(self, name: str, dist: Pair) -> Distribution:
        raise NotImplementedError

    def inner(self, outer: Real, prior: Independent, fit: Any) -> Distribution:
        """The other parameter's posterior, at a value of the outer one."""
        raise NotImplementedError

    def predictive_of(self, dist: Pair) -> Distribution:
        raise NotImplementedError

    def conjugate_form(self, prior: Law) -> Law:
        """A parameter that is not named keeps its default prior."""
        if isinstance(prior, Mixture) and not isinstance(prior.components[0], Distribution):
            return prior
        if not isinstance(prior, Independent) or not set(prior.names) <= set(self.parameters):
            spelling = ", ".join(f"{name}=..." for name in self.parameters)
            raise UsageError(f"the prior of this {self.name} model is Independent({spelling}), not {prior!r}")
        parts = self.default_prior().by_name | prior.by_name
        return Independent(**{x: self._part(x, parts[x], at) for x, at in zip(parts, self.ranges, strict=True)})

    def default_prior(self) -> Independent:
        raise NotImplementedError

    def _part(self, name: str, part: Distribution, within: Range) -> Distribution:
        if part.is_whole or part._atoms():
            raise UsageError(f"the prior of {name} must be continuous, and {part!r} is not")
        if name != self.outer and not isinstance(part, self.inner_family):
            raise UsageError(f"the prior of {name} must be a {self.inner_family.__name__}, and {part!r} is not one")
        return priors.confined(part, within, f"the {self.name} model's {name}")

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        return self.kernel(self.checked_pair(value), self.fit(stats))

    def checked_pair(self, value: Any) -> list[Real]:
        return [
            checked(name, x, f"between {low:g} and {high:g}", lambda x: (x > low) & (x < high))  # noqa: B023
            for name, x, (low, high) in zip(self.parameters, pair(value, *self.parameters), self.ranges, strict=True)
        ]

    @quiet
    def conjugate_update(self, prior: Any, stats: Stats) -> Pair:
        dist = Pair.unchecked(model=self, prior=prior, fit=self.fit(stats))
        if some((dist.log_area < -FAR / 2) & (dist.fit.n > 0)):
            raise AccuracyError("the data are too far from the prior for the quadrature; widen the prior")
        rounding = dist.fit.rounding
        is_alike = (dist.fit.gap < 1e9 * rounding) & (dist.fit.n > 1)  # then only the prior can settle the answer
        if some(is_alike) and some(is_alike & ~(dist.outer._quantile(0.5, False) * rounding < np.float64(1e-9))):
            raise AccuracyError(
                f"the values are too nearly equal for their {self.outer} to be found to nine digits; values so alike"
                " are Normal, so use the normal model"
            )
        return dist

    def conjugate_evidence(self, prior: Any, stats: Stats) -> Real:
        return self.conjugate_update(prior, stats).log_area

    def conjugate_predictive(self, dist: Any) -> Distribution:
        return self.predictive_of(dist if isinstance(dist, Pair) else self.conjugate_update(dist, self.update().stats))

    def conjugate_worth(self, prior: Any) -> Real:
        raise UsageError("separate priors on two parameters have no one worth in observations")


class Pair(Named):
    """The posterior of a PairModel."""

    parameters = ("model", "prior", "fit")
    by_quadrature = True
    model: PairModel
    prior: Independent
    fit: Any

    def __repr__(self) -> str:
        return f"{self.prior!r} * {self.model.name} likelihood, by quadrature"

    @property
    def names(self) -> tuple[str, ...]:  # type: ignore[override]
        return self.model.parameters

    @cached_property
    def outer(self) -> Distribution:
        return self.model.marginal(self.model.outer, self)

    @property
    def proper(self) -> Any:
        return self.outer.proper

    @property
    def log_area(self) -> Real:
        return self.outer.log_area - self.prior.marginal(self.model.outer).log_area

    @quiet
    def logpdf(self, value: Any) -> Real:
        """The joint log density at a pair."""
        both = self.model.checked_pair(value)
        heights = (part._inside(part._logpdf, np.asarray(x)) for part, x in zip(self.prior.parts, both, strict=True))
        return self._masked(sum(heights) + self.model.kernel(both, self.fit) - self.log_area)

    def times(self, prior: Distribution, section: Callable[..., Real], peak: Mark) -> Product:
        """A marginal: a prior times `exp(section(value, self.prior, self.fit))`."""
        return Marginal([prior, Curve.unchecked(function=section, arguments=(self.prior, self.fit), near=(peak,))])

    def averaged(
        self, given: Callable[..., Distribution], limits: Range, near: Callable[..., Landmarks] | None = None
    ) -> Averaged:
        """`given(outer, self.prior, self.fit)`, averaged over the outer parameter."""
        conditions = self.prior, self.fit
        return Averaged.unchecked(given=given, dist=self.outer, conditions=conditions, limits=limits, near=near)

    def _marginal(self, name: str) -> Distribution:
        return self.outer if name == self.model.outer else self._other

    @cached_property
    @quiet
    def _other(self) -> Distribution:
        return self.model.marginal(next(name for name in self.names if name != self.model.outer), self)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> tuple[Real, Real]:
        outer = real(self.outer._sample(shape, rng))
        inner = self.model.inner(outer, self.prior, self.fit)._sample(shape, rng)
        return (outer, inner) if self.names[0] == self.model.outer else (inner, outer)


class Marginal(Product):
    def __repr__(self) -> str:
        return f"{self.factors[0]!r} * marginal likelihood, by quadrature"


def log_section(prior: Distribution, kernel: Callable[..., Real], peak: Mark, *arguments: Any) -> Real:
    """The log prior mean of `exp(kernel(x, *arguments))`. Its `peak` must be exact wherever it is very thin."""
    centre, width = peak
    top = kernel(centre, *arguments)
    as_a_bell = top + prior._inside(prior._logpdf, centre) + np.log(width) + LOG_TWO_PI / 2
    area = Area([prior, Curve.unchecked(function=kernel, arguments=arguments, near=(peak,))])
    is_smooth = (top > -FAR) & (width > THIN * np.abs(centre))
    return area._patch(as_a_bell + prior.log_area, is_smooth, lambda part, _: part.log_area, 0.0) - prior.log_area
