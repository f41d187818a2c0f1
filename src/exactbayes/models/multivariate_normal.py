"""Correlated columns of measurements."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from exactbayes.distributions import Law, MultivariateNormal
from exactbayes.distributions.arguments import finite
from exactbayes.distributions.joint.base import padded, shaped
from exactbayes.distributions.joint.factored import Factored, factored
from exactbayes.distributions.joint.multivariate_normal import inverted
from exactbayes.errors import UsageError
from exactbayes.inference import Constant
from exactbayes.models.families.columns import COLUMNS, ColumnsModel
from exactbayes.models.families.covariance import CovarianceModel, MeanCovarianceModel
from exactbayes.numerics import triangles
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, divide, quiet, real, sqrt
from exactbayes.numerics.special import LOG_TWO_PI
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

    @quiet
    def conjugate_update(self, prior: MultivariateNormal, stats: Stats) -> MultivariateNormal:
        root = self._fit(prior, stats)
        spread = triangles.inverse(root[..., :-1, :-1])
        mu = stats.scatter.pivot + (stats.scatter.offset + np.matvec(spread, root[..., :-1, -1]))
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


class _MeanKnown(MultivariateNormalModel, CovarianceModel):
    pass


class _NeitherKnown(MultivariateNormalModel, MeanCovarianceModel):
    pass
