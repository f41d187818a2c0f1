"""Values below an unknown bound."""

from __future__ import annotations

import math

import numpy as np

from exactbayes.distributions import Mixture, Pareto, Uniform
from exactbayes.inference import Model
from exactbayes.numerics.elementwise import Real, divide, log, log1p, real, where
from exactbayes.numerics.points import HALF_LINE, Points, Range
from exactbayes.statistics import NON_NEGATIVE, Column, Input, Largest, Math, Stats, Sum, Terms


class UniformModel(Model[Pareto]):
    """Values spread evenly from zero to one unknown bound: y ~ Uniform(0, bound).

    >>> UniformModel().update([19, 40, 42, 60]).dist
    Pareto(shape=4, minimum=60)
    """

    name = "uniform"
    inputs = (Input("y", NON_NEGATIVE, "The values."),)
    family = Pareto
    parameters = ("bound",)
    range = HALF_LINE
    default_prior_name = "1 / bound"

    def default_prior(self) -> Pareto:
        return Pareto.improper(shape=0, minimum=0)

    def weak_prior(self, stats: Stats, runs: Stats | None = None) -> Pareto:
        """From below the lowest of the runs' largest values, with a tail that reaches past the highest."""
        tops = (stats if runs is None else runs).largest.value
        minimum = float(np.min(tops, where=tops > 0, initial=_unit(stats))) / 2
        return Pareto.unchecked(shape=1 / (1 + log(_unit(stats) / minimum)), minimum=minimum)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": Sum(1.0), "largest": Largest(y)}

    def allowed(self, stats: Stats) -> Range:
        return Range(lower=real(np.maximum(stats.largest.value, 0.0)))

    def log_constant(self, stats: Stats) -> Real:
        return -stats.n * log(_unit(stats))

    def log_kernel(self, value: Real, stats: Stats) -> Real:
        return where(value >= stats.largest.value, -stats.n * _log_ratio(value, _unit(stats)), -math.inf)

    def log_kernel_change(self, at: Points, stats: Stats) -> Real:
        return -stats.n * at.log_ratio(0.0)

    def peak(self, stats: Stats) -> tuple[Real, Real]:
        return _unit(stats), divide(_unit(stats), stats.n)

    def conjugate_update(self, prior: Pareto, stats: Stats) -> Pareto:
        minimum = real(np.maximum(prior.minimum, stats.largest.value))
        return Pareto.unchecked(shape=prior.shape + stats.n, minimum=minimum)

    def conjugate_evidence(self, prior: Pareto, stats: Stats) -> Real:
        least = self.conjugate_update(prior, stats).minimum
        beyond = prior.shape * _log_ratio(least, prior.minimum)
        return self.log_kernel(least, stats) - beyond - log1p(stats.n / prior.shape)

    def conjugate_worth(self, prior: Pareto) -> Real:
        return prior.shape

    def observation(self, value: Real) -> Uniform:
        return Uniform.unchecked(lower=0.0, upper=value)

    def conjugate_predictive(self, dist: Pareto) -> Mixture:
        """Even as far as the bound is sure to reach, and a power law from there."""
        even = self.observation(real(np.nextafter(dist.minimum, 0)))
        return Mixture.reweighted([even, dist], [where(dist.proper, log(dist.shape), math.nan), 0.0])


def _unit(stats: Stats) -> Real:
    """Where the likelihood peaks, or else 1."""
    return where(stats.largest.value > 0, stats.largest.value, 1.0)


def _log_ratio(top: Real, bottom: Real) -> Real:
    return where(top > bottom / 2, log1p((top - bottom) / bottom), log(top / bottom))
