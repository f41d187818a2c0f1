"""Models of a Normal's mean and variance together, with a Normal-inverse-gamma prior."""

from __future__ import annotations

from typing import Any

from exactbayes.distributions import Law, NormalInverseGamma
from exactbayes.distributions.arguments import finite, positive
from exactbayes.distributions.joint.base import pair
from exactbayes.errors import UsageError
from exactbayes.inference import Model
from exactbayes.models.families.location import weighted_mean
from exactbayes.models.families.noise import weak_scales
from exactbayes.numerics.elementwise import Real, divide, log, log1p, share, sqrt
from exactbayes.numerics.lookup import looked_up
from exactbayes.numerics.special import LOG_TWO_PI, log_gamma_moment
from exactbayes.statistics import Spread, Stats


class LocationScaleModel(Model[NormalInverseGamma]):
    """A subclass's terms include `spread`, of the values that are Normal."""

    family = NormalInverseGamma
    parameters = ("mu", "variance")
    is_joint = True
    default_prior_name = "1 / variance"

    def default_prior(self) -> NormalInverseGamma:
        return NormalInverseGamma.improper(mu=0, count=0, shape=-0.5, scale=0)

    def reference_priors(self) -> dict[str, Law]:
        shapes = {"Jeffreys": 0, "flat": -1.5}
        return {name: NormalInverseGamma.improper(mu=0, count=0, shape=x, scale=0) for name, x in shapes.items()}

    def prior_at(self, mean: Real, *, worth: Real | None = None, sd: Real | None = None) -> NormalInverseGamma:
        """It says nothing of the variance, so it is improper."""
        if worth is None or sd is not None:
            raise UsageError("while the variance is unknown, give the mean's worth in observations, not its sd")
        return NormalInverseGamma.improper(mu=finite("mean", mean), count=positive("worth", worth), shape=-0.5, scale=0)

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> NormalInverseGamma:
        """The variance is near that of the noise, and the mean lies within a few times the data's whole spread."""
        data = stats.spread
        of_runs = None if runs is None else divide(runs.spread.squares, runs.spread.weight - 1)
        noise, count = weak_scales(data.mean, share(data.squares, data.weight), of_runs)
        return NormalInverseGamma.unchecked(mu=data.mean, count=count, shape=0.5, scale=noise / 2)

    def size(self, stats: Stats) -> Real:
        return stats.spread.weight

    def log_constant(self, stats: Stats) -> Real:
        return -LOG_TWO_PI / 2 * stats.spread.weight

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        mean, variance = pair(value, *self.parameters)
        return log_normal_kernel(finite("the mean", mean), positive("the variance", variance), stats.spread)

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        data = stats.spread
        return data.mean, sqrt(divide(data.squares, data.weight * (data.weight - 3)))

    def conjugate_update(self, prior: NormalInverseGamma, stats: Stats) -> NormalInverseGamma:
        n = stats.spread.weight
        return NormalInverseGamma.unchecked(
            mu=weighted_mean(prior.mu, prior.count, stats.spread, n),
            count=prior.count + n,
            shape=prior.shape + n / 2,
            scale=prior.scale + _residual(prior, stats),
        )

    def conjugate_evidence(self, prior: NormalInverseGamma, stats: Stats) -> Real:
        n = stats.spread.weight
        misfit = (prior.shape + 0.5 * n) * log1p(_residual(prior, stats) / prior.scale)
        return looked_up(_log_perfect_fit, n, prior.count, prior.shape, prior.scale) - misfit

    def conjugate_worth(self, prior: NormalInverseGamma) -> Real:
        return prior.count


def log_normal_kernel(mean: Real, variance: Real, data: Spread) -> Real:
    gap = data.minus(mean)
    return -(data.weight * log(variance) + (data.squares + data.weight * gap * gap) / variance) / 2


def _log_perfect_fit(n: Real, count: Real, shape: Real, scale: Real) -> Real:
    """The log evidence of n values that leave no residual."""
    return log_gamma_moment(shape, scale, n / 2, 0.0) - log1p(n / count) / 2


def _residual(prior: NormalInverseGamma, stats: Stats) -> Real:
    """Half the squares that neither the data's mean nor the prior's explains."""
    data = stats.spread
    gap = data.minus(prior.mu)
    return (data.squares + share(prior.count * data.weight, prior.count + data.weight) * gap * gap) / 2
