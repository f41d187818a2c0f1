"""The posteriors of a population's mean and of its spread, as distributions like any other."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.analysis.pooling.rows import rows_at
from exactbayes.analysis.pooling.spreads import FAR, Quadrature
from exactbayes.distributions.base import Factor, Landmarks
from exactbayes.distributions.product import Product
from exactbayes.numerics.elementwise import Array, Real
from exactbayes.numerics.on_use import special
from exactbayes.numerics.points import Points


class Hyperparameter(Product):
    parameters = ("factors", "limits", "name", "moments")
    name: str
    moments: float  # how many of the first two exist

    def __init__(self, name: str, prior: Factor, evidence: Factor, moments: float) -> None:
        super().__init__([prior, evidence])
        self._set(name=name, moments=moments)

    def __repr__(self) -> str:
        return f"the posterior of the {self.name}, by quadrature"

    def _mean(self) -> Real:
        return super()._mean() if self.moments >= 1 else math.inf if self.support.has_lower else math.nan

    def _var(self) -> Real:
        return super()._var() if self.moments >= 2 else math.inf if self.moments else math.nan


def mean(quadrature: Quadrature) -> Hyperparameter:
    land = quadrature.landscape
    moments = 2 if land.within.has_lower or land.mean.dist.proper else quadrature.moments
    return Hyperparameter("population mean", land.mean, _OverSpreads.unchecked(quadrature=quadrature), moments)


def spread(quadrature: Quadrature, moments: int) -> Hyperparameter:
    return Hyperparameter("spread", quadrature.landscape.spread, _OverMeans.unchecked(quadrature=quadrature), moments)


class _Evidence(Factor):
    """The evidence for one hyperparameter, with the other integrated out."""

    parameters = ("quadrature",)
    quadrature: Quadrature

    def _mark(self, values: Array, log_weights: Array) -> Landmarks:
        """The median of some weighted values, and half the width of their middle two thirds."""
        order = np.argsort(values)
        low, middle, high = np.interp([0.16, 0.5, 0.84], special.softmax(log_weights[order]).cumsum(), values[order])
        return [(float(middle), float(high - low) / 2)]


class _OverSpreads(_Evidence):
    def _log_density(self, at: Points) -> tuple[Real, Real]:
        land, rows = self.quadrature.landscape, self.quadrature.rows
        means = Points(at.within, np.asarray(at.anchor)[..., None], np.asarray(at.offset)[..., None])
        logs = land.log_evidence(land.prior(means, rows.spread)) + rows.log_width
        return 0.0, special.logsumexp(np.fmax(logs, -math.inf), axis=-1)

    def _logpdf(self, x: Array) -> Real:
        return self._log_density(Points(self.quadrature.landscape.within, x, np.zeros_like(x)))[1]

    def _landmarks(self) -> Landmarks:
        land, rows = self.quadrature.landscape, self.quadrature.rows
        offsets = np.linspace(rows.start, rows.stop, 33)
        logs = land.log_density(offsets, rows.spread) + np.log(rows.stop - rows.start) + rows.log_width
        return self._mark(land.means(offsets.ravel())[0].x, logs.ravel())


class _OverMeans(_Evidence):
    def _logpdf(self, x: Array) -> Real:
        land = self.quadrature.landscape
        spreads = np.minimum(x, land.widest * FAR)
        logs = rows_at(land, np.ravel(spreads)).log_mass.reshape(np.shape(x))
        return np.where(x > spreads, -math.inf, logs)

    def _landmarks(self) -> Landmarks:
        rows = self.quadrature.rows
        return self._mark(rows.spread, rows.log_share)
