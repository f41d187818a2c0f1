"""The predictive distribution of the beta model."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from exactbayes.distributions import Beta, Independent
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.expectation import log_expectation, nodes
from exactbayes.distributions.tabled import SHALLOW
from exactbayes.inference.compound import Averaged
from exactbayes.models.pairs.base import Pair, log_section
from exactbayes.models.pairs.beta import MOST_TOTAL, Fit, log_kernel, mean_given, mean_peak, total_peak, with_mean
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.quadrature import NEGLIGIBLE


class NextFraction(Averaged):
    """Averaged over both parameters. The mean's marginal and a typical concentration serve only as landmarks."""

    parameters = (*Averaged.parameters, "pair")  # type: ignore[assignment]
    pair: Pair

    def _average(self, log_value: Callable[..., Real], *arguments: Real, near: Landmarks | None = None) -> Real:
        """One more value is no sharper than those seen, so the posterior's own nodes serve for all but far tails."""
        (x,) = arguments
        rough: Real = -math.inf
        if not self.batch_shape and self.pair.fit.n >= 1:
            members, log_weights = self._members
            sums = [special.logsumexp(log_weights + log_value(members, value)) for value in np.ravel(x)]
            rough = np.reshape(sums, np.shape(x))
        return self._patch(rough, np.logical_not(rough > math.log(SHALLOW)), lambda d, x: d._nested(log_value, x), x)

    @cached_property
    def _members(self) -> tuple[Beta, Array]:
        """The distribution of a value at each of the posterior's nodes, and the log of its weight."""
        totals, outer = nodes(self.pair.outer)  # type: ignore[arg-type]
        totals, outer = np.minimum(totals[outer > NEGLIGIBLE], MOST_TOTAL), outer[outer > NEGLIGIBLE]
        means, inner = nodes(mean_given(totals, self.pair.prior, self.pair.fit))
        kept = inner * outer > NEGLIGIBLE
        return with_mean(means, totals)[kept], np.log((inner * outer)[kept])

    def _nested(self, log_value: Callable[..., Real], x: Real) -> Real:
        def kernel(mean: Real, total: Real, fit: Fit, x: Real) -> Real:
            return log_kernel(mean, total, fit) + log_value(with_mean(mean, total), x)

        def section(total: Real, prior: Independent, fit: Fit, x: Real) -> Real:
            total = np.minimum(total, MOST_TOTAL)
            centre, width = mean_peak(total, fit)
            peak = where(fit.n > 0, centre, x), where(fit.n > 0, width, np.sqrt(x * (1 - x) / (total + 1)))
            return log_section(prior.marginal("mean"), kernel, peak, total, fit, x)

        prior, fit = self.pair.prior, self.pair.fit
        area = log_expectation(prior.marginal("concentration"), section, prior, fit, x, near=[total_peak(fit)])
        return area - self.pair.log_area

    def _mean(self) -> Real:
        return self.dist._mean()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return with_mean(*self.pair._sample(shape, rng))._sample(shape, rng)
