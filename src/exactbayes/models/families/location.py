"""Models of a mean that is measured with known Normal errors, with a Normal prior."""

from __future__ import annotations

import math

from exactbayes.distributions import Normal
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Real, divide, log, share, sqrt, where
from exactbayes.numerics.points import Points
from exactbayes.numerics.special import LOG_TWO_PI
from exactbayes.statistics import Spread, Stats


class LocationModel(Model[Normal]):
    """A subclass's terms are `spread` (weighted by precision), `rows` and `log_errors`, in units of `sigma`."""

    family = Normal
    parameters = ("mu",)
    default_prior_name = "flat"
    sigma: float = 1.0

    def default_prior(self) -> Normal:
        return Normal.improper(mu=0, sigma=math.inf)

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Normal:
        squares = stats.spread.squares + self.size(stats) * self.sigma * self.sigma
        return Normal.unchecked(mu=stats.spread.mean, sigma=sqrt(divide(squares, stats.spread.weight)))

    def _precision(self, stats: Stats) -> Real:
        return stats.spread.weight / self.sigma / self.sigma

    def log_constant(self, stats: Stats) -> Real:
        scales = stats.log_errors + stats.rows * (math.log(self.sigma) + LOG_TWO_PI / 2)
        return -scales - stats.spread.squares / self.sigma / self.sigma / 2

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        gap = stats.spread.minus(value)
        return -0.5 * self._precision(stats) * gap * gap

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        return self._precision(stats) * at.step * (stats.spread.minus(at.anchor) - 0.5 * at.step)

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        return stats.spread.mean, divide(self.sigma, sqrt(stats.spread.weight))

    def conjugate_update(self, prior: Normal, stats: Stats) -> Normal:
        mu = weighted_mean(prior.mu, 1 / prior.sigma / prior.sigma, stats.spread, self._precision(stats))
        return Normal.unchecked(mu=mu, sigma=self._narrowed(prior.sigma, stats))

    def _narrowed(self, sigma: Real, stats: Stats) -> Real:
        added = self._precision(stats)
        return where(added > 0, divide(1.0, sqrt(1 / sigma / sigma + added)), sigma)

    def conjugate_evidence(self, prior: Normal, stats: Stats) -> Real:
        narrowing = self._narrowed(prior.sigma, stats) / prior.sigma
        gap = stats.spread.minus(prior.mu) * narrowing
        return log(narrowing) - 0.5 * self._precision(stats) * gap * gap

    def conjugate_worth(self, prior: Normal) -> Real:
        return (self.sigma / prior.sigma) ** 2

    def dispersion(self, stats: Stats) -> tuple[Real, Real]:
        return stats.spread.squares / self.sigma / self.sigma, stats.rows - 1


def weighted_mean(mu: Real, prior_weight: Real, data: Spread, data_weight: Real) -> Real:
    """The mean of a prior's centre and the data's, reached from the heavier so that its digits survive."""
    pull = share(data.minus(mu), prior_weight + data_weight)
    return where(data_weight > prior_weight, data.pivot + (data.offset - pull * prior_weight), mu + pull * data_weight)
