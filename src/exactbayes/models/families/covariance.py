"""Models of Normal rows whose covariance is unknown, with an inverse Wishart prior on it."""

from __future__ import annotations

from typing import Any

import numpy as np

from exactbayes.distributions import InverseWishart, Law, MultivariateNormal, MultivariateStudentT, NormalInverseWishart
from exactbayes.distributions.joint.base import padded, pair
from exactbayes.distributions.joint.normal_inverse_wishart import around
from exactbayes.models.families.columns import ColumnsModel
from exactbayes.models.families.noise import weak_scales
from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, divide, log1p, real, share, sqrt, where
from exactbayes.numerics.special import log_gamma_moment
from exactbayes.statistics import Stats


class _WishartModel(ColumnsModel):
    default_prior_name = "Jeffreys"
    width: int

    def _weak(self, stats: Stats, runs: Stats | None, centre: Array) -> tuple[InverseWishart, float]:
        """A weak prior on the covariance, and a worth for the means."""
        variances = share(triangles.lengths(stats.scatter.about(centre)[..., 1:]) ** 2, stats.scatter.weight)
        of_runs = None
        if runs is not None:
            of_runs = divide(triangles.lengths(runs.scatter.centred) ** 2, padded(runs.scatter.weight - 1))
        noise, count = weak_scales(centre, variances, of_runs)
        return InverseWishart.of_root(np.diag(np.sqrt(noise)), df=float(self.width)), count

    def _updated(self, prior: InverseWishart, n: Real, rows: Array) -> InverseWishart:
        after = InverseWishart.of_root(triangles.stacked(prior.root, rows), df=prior.df + n)
        resolved = self.is_resolved(after, n > self.width)
        after._set(df=real(where(resolved, after.df, np.minimum(after.df, self.width - 1.0))))
        return after

    @staticmethod
    def _evidence(prior: InverseWishart, n: Real, rows: Array) -> Real:
        before, after = (
            triangles.diagonal(root) ** 2 / 2 for root in (prior.root, triangles.stacked(prior.root, rows))
        )
        each = log_gamma_moment(prior.shapes, before, padded(n / 2), after - before)
        return (each - np.arange(prior.width) / 2 * np.log(after / before)).sum(axis=-1)


class CovarianceModel(_WishartModel):
    """Of the covariance about a known `mean`."""

    family = InverseWishart
    parameters = ("variance", "covariance")
    mean: Any

    def default_prior(self) -> Law:
        return self.conjugate_form(InverseWishart.improper(df=0, scale=0))

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Law:
        return self._weak(stats, runs, self.mean)[0]

    def observation(self, value: Any) -> MultivariateNormal:
        return MultivariateNormal(self.mean, value)

    def conjugate_update(self, prior: InverseWishart, stats: Stats) -> InverseWishart:
        return self._updated(prior, stats.scatter.weight, stats.scatter.about(self.mean)[..., 1:])

    def conjugate_evidence(self, prior: InverseWishart, stats: Stats) -> Real:
        return self._evidence(prior, stats.scatter.weight, stats.scatter.about(self.mean)[..., 1:])

    def conjugate_worth(self, prior: InverseWishart) -> Real:
        return prior.df

    def conjugate_predictive(self, dist: InverseWishart) -> MultivariateStudentT:
        return around(self.mean, dist, 1.0)


class MeanCovarianceModel(_WishartModel):
    """Of the means and the covariance together."""

    family = NormalInverseWishart
    parameters = ("mu", "covariance")

    def default_prior(self) -> Law:
        return self.conjugate_form(NormalInverseWishart.improper(mu=0, count=0, df=-1, scale=0))

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Law:
        spread, count = self._weak(stats, runs, means := stats.scatter.minus(0.0))
        return NormalInverseWishart.of_root(spread.root, mu=means, count=count, df=spread.df)

    def observation(self, value: Any) -> MultivariateNormal:
        return MultivariateNormal(*pair(value, *self.parameters))

    def conjugate_update(self, prior: NormalInverseWishart, stats: Stats) -> NormalInverseWishart:
        data, n = stats.scatter, stats.scatter.weight
        spread = self._updated(prior.covariance, n, self._rows(prior, stats))
        pull = share(data.minus(prior.mu), padded(prior.count + n))
        from_data = data.pivot + (data.offset - pull * padded(prior.count))
        mu = np.where(padded(n > prior.count), from_data, prior.mu + pull * padded(n))
        return NormalInverseWishart.unchecked(mu=mu, count=prior.count + n, **vars(spread))

    def conjugate_evidence(self, prior: NormalInverseWishart, stats: Stats) -> Real:
        n = stats.scatter.weight
        return self._evidence(prior.covariance, n, self._rows(prior, stats)) - self.width * log1p(n / prior.count) / 2

    def conjugate_worth(self, prior: NormalInverseWishart) -> Real:
        return prior.count

    def conjugate_predictive(self, dist: NormalInverseWishart) -> MultivariateStudentT:
        return around(dist.mu, dist.covariance, 1 + divide(1.0, dist.count))

    @staticmethod
    def _rows(prior: NormalInverseWishart, stats: Stats) -> Array:
        """The scatter about the data's means, and as much of their distance from the prior's as counts."""
        counted = sqrt(share(prior.count, prior.count + stats.scatter.weight))
        rows = stats.scatter.about(prior.mu)[..., 1:]
        return rows * np.where(np.arange(rows.shape[-2]) == 0, padded(counted), 1.0)[..., None]
