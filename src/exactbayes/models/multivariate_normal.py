from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from exactbayes.distributions import (
    InverseWishart,
    Law,
    MultivariateNormal,
    MultivariateStudentT,
    NormalInverseWishart,
)
from exactbayes.distributions.batch import finite
from exactbayes.distributions.factored import Factored, factored
from exactbayes.distributions.joint import padded, pair, shaped
from exactbayes.distributions.multivariate_normal import inverted
from exactbayes.distributions.normal_inverse_wishart import around
from exactbayes.errors import UsageError
from exactbayes.inference import Constant
from exactbayes.models.families.columns import COLUMNS, ColumnsModel
from exactbayes.models.families.noise import weak_scales
from exactbayes.numerics import triangles
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, divide, log1p, quiet, real, share, sqrt, where
from exactbayes.numerics.special import LOG_TWO_PI, log_gamma_moment
from exactbayes.statistics import REAL, Column, Comoments, Input, Math, Stats, Terms


class MultivariateNormalModel(ColumnsModel):
    """Rows of numbers that vary together: y ~ MultivariateNormal(mu, covariance), with either known or neither.

    Answers are about the means or, where those are known, the variances. `precision` is the covariance's inverse.

    >>> MultivariateNormalModel(covariance=[[4, 1], [1, 1]]).update([[1, 2], [3, 4], [2, 0], [6, 2]]).dist
    MultivariateNormal(mu=[3, 2], covariance=[[1, 0.25], [0.25, 0.25]])
    """

    name = "multivariate-normal"
    inputs = (Input("y", REAL, "The columns of measurements.", many=True, levels="columns"),)
    constants = (
        Constant("covariance", "The covariance of one row, if it is known, such as '4,1;1,2'.", "numbers"),
        Constant("mean", "The means, if they are known, such as '0,0'.", "numbers"),
        COLUMNS,
    )

    covariance: Any
    mean: Any

    def __new__(cls, covariance: Any = None, mean: Any = None, *_: Any, precision: Any = None, **__: Any) -> Any:
        if sum(known is not None for known in (covariance, precision, mean)) > 1:
            raise UsageError("give at most one of covariance, precision and mean: the rest is what is learned")
        kind = _NeitherKnown if covariance is None and precision is None else _CovarianceKnown
        return super().__new__(cls if cls is not MultivariateNormalModel else kind if mean is None else _MeanKnown)

    def __init__(
        self,
        covariance: Any = None,
        mean: Any = None,
        prior: Any = None,
        columns: Iterable[Any] | None = None,
        *,
        precision: Any = None,
    ) -> None:
        covariance = covariance if precision is None else inverted("precision", precision)
        self.covariance = self.mean = None
        if covariance is not None:
            self.covariance, self._root = factored("covariance", np.atleast_1d(finite("covariance", covariance)))
        if mean is not None:
            self.mean = np.atleast_1d(finite("mean", mean))
        self.name_columns(columns)
        self.width = self._width()
        super().__init__(prior)

    @property
    def components(self) -> tuple[Any, ...]:  # type: ignore[override]
        return self.columns or ()

    def _width(self) -> int:
        """The number of columns, or 0 while nothing has said."""
        width = len(self.components)
        if (known := self.mean if self.covariance is None else self.covariance[..., 0]) is None:
            return width
        if known.shape != (width or len(known),):
            rule = "mean must be one vector" if self.covariance is None else "covariance must be one matrix"
            raise UsageError(f"the known {rule}, of the size of a row of y, which is {width or len(known)}")
        return len(known)

    def conjugate_form(self, prior: Law) -> Law:
        return prior.widened(self.width) if isinstance(prior, Factored) and self.width else prior

    def terms(self, xp: Math, y: tuple[Column, ...]) -> Terms:
        return {"scatter": Comoments(y)}

    def log_constant(self, stats: Stats) -> Real:
        return -stats.scatter.weight * self.width * LOG_TWO_PI / 2

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        row = self.observation(value).widened(self.width)
        scores = stats.scatter.about(row.mu)[..., 1:] @ row.inverse_root
        return -np.square(scores).sum(axis=(-2, -1)) / 2 - stats.scatter.weight * triangles.log_determinant(row.root)


class _CovarianceKnown(MultivariateNormalModel):
    family = MultivariateNormal
    parameters = ("mu",)
    default_prior_name = "flat"

    @cached_property
    def _inverse_root(self) -> Array:
        return triangles.inverse(self._root)

    def default_prior(self) -> Law:
        return self.conjugate_form(MultivariateNormal.improper(mu=0, covariance=math.inf))

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Law:
        data = stats.scatter
        root = triangles.stacked(divide(data.centred, sqrt(data.weight)), self._root)
        return MultivariateNormal.of_root(root, mu=data.minus(0.0))

    def estimate(self, dist: Any) -> Any:
        return dist

    def observation(self, value: Any) -> MultivariateNormal:
        return MultivariateNormal.of_root(self._root, mu=shaped("the means", value, self.width))

    def conjugate_update(self, prior: MultivariateNormal, stats: Stats) -> MultivariateNormal:
        root = self._fit(prior, stats)
        spread = triangles.inverse(root[..., :-1, :-1])
        mu = stats.scatter.pivot + (stats.scatter.offset + quiet(np.matvec)(spread, root[..., :-1, -1]))
        after = MultivariateNormal.of_root(spread.mT, mu=mu)
        return prior if not after.batch_shape and stats.scatter.weight == 0 else after

    def conjugate_evidence(self, prior: MultivariateNormal, stats: Stats) -> Real:
        root = self._fit(prior, stats)
        narrowing = triangles.log_determinant(root[..., :-1, :-1]) + triangles.log_determinant(prior.root)
        scores = stats.scatter.centred @ self._inverse_root
        misfit = np.square(scores).sum(axis=(-2, -1)) + root[..., -1, -1] ** 2
        return -misfit / 2 - narrowing - stats.scatter.weight * triangles.log_determinant(self._root)

    def conjugate_worth(self, prior: MultivariateNormal) -> Real:
        return real(np.square(self._root @ prior.inverse_root).sum(axis=(-2, -1)) / self.width)

    def conjugate_predictive(self, dist: MultivariateNormal) -> MultivariateNormal:
        return MultivariateNormal.of_root(triangles.stacked(dist.root, self._root), mu=dist.mu)

    def posterior_cautions(self, dist: Any, stats: Stats) -> list[str]:
        return []

    def _fit(self, prior: MultivariateNormal, stats: Stats) -> Array:
        """The factor of least squares for mu less the data's means, on the prior's rows and the data's."""
        before, data = prior.inverse_root.mT, stats.scatter
        seen = self._inverse_root.mT * padded(sqrt(data.weight), 2)
        return triangles.stacked(
            triangles.beside(before, -np.matvec(before, data.minus(prior.mu))), triangles.beside(seen, 0.0)
        )


class _CovarianceUnknown(MultivariateNormalModel):
    default_prior_name = "Jeffreys"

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


class _MeanKnown(_CovarianceUnknown):
    family = InverseWishart
    parameters = ("variance", "covariance")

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


class _NeitherKnown(_CovarianceUnknown):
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
