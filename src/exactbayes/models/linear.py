"""Linear regression."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from exactbayes.distributions import (
    GPrior,
    Law,
    Mixture,
    MultivariateNormalInverseGamma,
    Normal,
    NormalInverseGamma,
    StudentT,
)
from exactbayes.distributions.arguments import positive
from exactbayes.distributions.joint.base import padded, pair, shaped
from exactbayes.distributions.joint.regression import DEPENDS_ON_DESIGN, RegressionPrior
from exactbayes.errors import UsageError
from exactbayes.inference import Constant
from exactbayes.models.families.columns import COLUMNS, ColumnsModel
from exactbayes.models.families.noise import weak_scales
from exactbayes.numerics import triangles
from exactbayes.numerics.elementwise import Array, Real, divide, log, log1p, quiet, real, share, some, sqrt, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.special import LOG_TWO_PI, log_gamma_moment
from exactbayes.statistics import REAL, Column, Comoments, Input, Math, Stats, Terms

PREDICTORS = partial(Input, "x", REAL, many=True, by_column=True, levels="columns")
NEARLY_EXACT = 1e-10  # the misses' size, beside the spread of y
EXACT_FIT = (
    "The columns fit y to ten digits or more, so the misses are partly rounding. So are the sds and intervals, and any"
    " coefficient that adds little to y. Check that y is not computed from the columns."
)
EPSILON = 2.0**-53
NEVER_VARIES = 1e-5  # a column is judged against its spread, or this share of its size if that is more


class LinearModel(ColumnsModel):
    """A response that is linear in some predictors, with Normal noise: y ~ Normal(x @ coef, variance).

    The prior is flat, a `NormalInverseGamma` whose `mu` and `count` cover the coefficients, or a `GPrior`.

    >>> post = LinearModel().update(y=[1, 3, 4, 8], x=[0, 1, 2, 3])
    >>> post.mean().round(9), round(post.predictive(x=4).mean(), 9)
    (array([0.7, 2.2]), 9.5)
    """

    name = "linear"
    conditions = (PREDICTORS("The new predictors: a row, or several."),)
    inputs = (Input("y", REAL, "The response."), PREDICTORS("The predictors."))
    constants = (Constant("intercept", "Whether to fit an intercept.  [default: yes]", "switch"), COLUMNS)
    family = RegressionPrior
    parameters = ("coef", "variance")
    default_prior_name = "flat, 1 / variance"

    def __init__(self, intercept: bool = True, prior: Any = None, columns: Iterable[Any] | None = None) -> None:
        if not isinstance(intercept, (bool, np.bool_)):
            raise UsageError(f"intercept is {intercept!r}, but it must be True or False")
        self.intercept = bool(intercept)
        self.name_columns(columns)
        super().__init__(prior)

    @property
    def components(self) -> tuple[Any, ...]:  # type: ignore[override]
        return () if self.columns is None else ("intercept",) * self.intercept + self.columns

    @property
    def flat_part(self) -> str:  # type: ignore[override]
        is_flat = isinstance(self.prior, GPrior) and not self.prior.proper
        return "a regression's variance" + " and intercept" * self.intercept if is_flat else ""

    def default_prior(self) -> Law:
        width = len(self.components)
        zero = np.zeros(width) if width else 0.0
        root = np.zeros((width, width)) if width else 0.0
        return MultivariateNormalInverseGamma.unchecked(
            mu=zero, count=root, shape=0.0 - width / 2, scale=0.0, root=root
        )

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Law:
        """A level line, from which the fitted values may stray by a few times the response's whole spread."""
        n, level = stats.scatter.weight, np.zeros(len(self.components))
        level[0] = stats.scatter.minus(0.0)[-1] * self.intercept
        root, terms = triangles.stacked(self._rows(stats, level)), len(self.columns) + 1
        of_runs = None if runs is None else divide(runs.scatter.root[:, -1, -1] ** 2, runs.scatter.weight - terms)
        noise, count = weak_scales(level[0], share(np.square(root[:, -1]).sum(), n), of_runs)
        design = root[:-1, :-1] * sqrt(share(count, n))
        return MultivariateNormalInverseGamma.of_root(design, mu=level, shape=0.5, scale=noise / 2)

    def conjugate_form(self, prior: Law) -> Law:
        if type(prior) is NormalInverseGamma:
            make = MultivariateNormalInverseGamma if np.all(prior.proper) else MultivariateNormalInverseGamma.improper
            prior = make(**prior.__getstate__())
        if not isinstance(prior, (RegressionPrior, Mixture)):
            raise UsageError(f"a regression's prior is a NormalInverseGamma, a GPrior or a mixture, not {prior!r}")
        if not isinstance(prior, MultivariateNormalInverseGamma) or self.columns is None:
            return prior
        try:
            return prior.widened(len(self.components))
        except UsageError as error:
            raise UsageError(f"{error}: {', '.join(map(str, self.components))}") from None

    def terms(self, xp: Math, y: Column, x: tuple[Column, ...]) -> Terms:
        return {"scatter": Comoments((*x, y))}

    def observed(self, stats: Stats) -> tuple[Real, Real]:
        return stats.scatter.minus(0.0)[..., -1], triangles.lengths(stats.scatter.centred)[..., -1]

    def posterior_cautions(self, dist: Any, stats: Stats) -> list[str]:
        cautions = super().posterior_cautions(dist, stats)
        if cautions or isinstance(dist, Mixture):
            return cautions
        return [EXACT_FIT] * some(dist.proper & (sqrt(2 * dist.scale) < NEARLY_EXACT * self.observed(stats)[1]))

    def log_constant(self, stats: Stats) -> Real:
        return -stats.scatter.weight * LOG_TWO_PI / 2

    def log_kernel(self, value: Any, stats: Stats) -> Real:
        coef, variance = self._stated(value)
        misses = self._rows(stats, coef)[..., -1]
        return -(stats.scatter.weight * log(variance) + np.vecdot(misses, misses) / variance) / 2

    def conjugate_update(self, prior: RegressionPrior, stats: Stats) -> MultivariateNormalInverseGamma:
        before, root, residual = self._fit(prior, stats)
        n = stats.scatter.weight
        after = MultivariateNormalInverseGamma.of_root(root[..., :-1, :-1], shape=before.shape + n / 2)
        resolved = self.is_resolved(after, n > len(self.components))
        shift = triangles.solved(after.root, root[..., :-1, -1:])[..., 0]
        mu, scale = before.mu + np.where(padded(resolved), shift, 0.0), where(resolved, before.scale + residual, 0.0)
        after._set(mu=mu, scale=real(scale))
        return after

    @quiet
    def conjugate_evidence(self, prior: RegressionPrior, stats: Stats) -> Real:
        before, root, residual = self._fit(prior, stats)
        n = stats.scatter.weight
        if isinstance(prior, GPrior) and not prior.proper:  # its flat part counts as a density of one
            shape = before.shape + n / 2
            narrowing = len(self.columns) * log1p(n if prior.g is None else prior.g) + self.intercept * log(n)
            return special.gammaln(shape) - shape * log(residual) - narrowing / 2
        narrowing = triangles.log_determinant(root[..., :-1, :-1]) - triangles.log_determinant(before.root)
        return where(n > 0, log_gamma_moment(before.shape, before.scale, n / 2, residual) - narrowing, 0.0)

    def conjugate_worth(self, prior: RegressionPrior) -> Real:
        if not isinstance(prior, MultivariateNormalInverseGamma) or not self.intercept:
            raise UsageError(f"the worth of {prior!r} depends on the rows of x")
        return real(prior.count[..., 0, 0]) if np.ndim(prior.count) else prior.count

    def observation(self, value: Any, x: Array) -> Normal:
        coef, variance = self._stated(value)
        return Normal.unchecked(mu=real(np.vecdot(self._design(x), coef)), sigma=sqrt(variance))

    @quiet
    def conjugate_predictive(self, dist: RegressionPrior, x: Array) -> StudentT:
        """Every row of x for every group, the groups along the last axis."""
        if not isinstance(dist, MultivariateNormalInverseGamma):
            raise UsageError(DEPENDS_ON_DESIGN)
        is_one_column = self.columns is None and np.ndim(dist.root) and dist.width == self.intercept + 1
        rows = self._design(x[:, None] if is_one_column and x.ndim == 1 and len(x) > 1 else x)
        dist = dist.widened(rows.shape[-1])
        rows = rows.reshape(*rows.shape[:-1], *(1,) * len(dist.batch_shape), -1)
        scores = np.vecmat(rows, dist.inverse_root)
        spread = sqrt(divide(dist.scale, dist.shape) * (1 + np.vecdot(scores, scores)))
        return StudentT.unchecked(df=2 * dist.shape, loc=real(np.vecdot(rows, dist.mu)), scale=real(spread))

    def factor(self, dist: Any) -> tuple[Array, Array, Array]:
        slopes = slice(int(self.intercept), None)
        root = dist.root[..., slopes, slopes]
        sizes = np.maximum(triangles.lengths(root), NEVER_VARIES * triangles.lengths(dist.root)[..., slopes])
        return root, dist.inverse_root[..., slopes, slopes], sizes

    def _stated(self, value: Any) -> tuple[Array, Real]:
        coef, variance = pair(value, *self.parameters)
        width = len(self.components) or np.atleast_1d(coef).shape[-1]
        return shaped("the coefficients", coef, width), positive("the variance", variance)

    def _design(self, x: Array) -> Array:
        return np.concatenate([np.ones((*x.shape[:-1], int(self.intercept))), x], axis=-1)

    def _rows(self, stats: Stats, coef: Array) -> Array:
        """A few rows that stand for all of [design, y - design @ coef]."""
        origin = np.zeros((*coef.shape[:-1], len(self.columns) + 1))
        origin[..., -1] = coef[..., 0] * self.intercept  # taken off first, since it may be most of y
        rows = stats.scatter.about(origin)
        rows[..., -1] -= np.matvec(rows[..., 1:-1], coef[..., int(self.intercept) :])
        return rows if self.intercept else rows[..., 1:]

    def _fit(self, prior: RegressionPrior, stats: Stats) -> tuple[MultivariateNormalInverseGamma, Array, Real]:
        """Least squares on the prior's rows and the data's: the prior, their factor, and half what is left over."""
        rows = self._rows(stats, prior.mu + np.zeros(len(self.components)))
        rows = rows if self.intercept else triangles.stacked(rows)
        before = prior.given(rows[..., :-1, :-1], stats.scatter.weight, self.intercept)
        root = rows
        if before.root.any() or before.batch_shape:
            root = triangles.stacked(rows, triangles.beside(before.root, 0.0))
        rounding = EPSILON * triangles.lengths(stats.scatter.centred)[..., -1]  # all that an exact fit leaves
        return before, root, real(np.maximum(root[..., -1, -1], rounding) ** 2 / 2)
