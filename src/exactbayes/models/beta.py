from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from exactbayes.distributions import Beta, Distribution, Independent
from exactbayes.distributions.base import Landmarks
from exactbayes.distributions.beta import UNIT
from exactbayes.distributions.expectation import Curve, log_expectation, nodes
from exactbayes.distributions.gamma import HALF_LINE
from exactbayes.distributions.product import SHALLOW, Product
from exactbayes.inference.compound import Averaged
from exactbayes.models.families.pair import Mark, Pair, PairModel, log_section
from exactbayes.models.families.shape import VAGUE
from exactbayes.numerics.caching import cached_property
from exactbayes.numerics.elementwise import Array, Real, divide, exp, quiet, real, share, sqrt, where
from exactbayes.numerics.quadrature import NEGLIGIBLE
from exactbayes.numerics.roots import solve
from exactbayes.numerics.shapes import gamma_gap, gamma_peak_change, trigamma, with_gap
from exactbayes.numerics.special import deviance, log_gamma_peak
from exactbayes.statistics import Column, Input, Math, Stats, Sum, Support, Terms
from exactbayes.statistics.inputs import SMALLEST
from exactbayes.statistics.terms import log1p

MOST_TOTAL = 1e14  # a greater concentration would only magnify the rounding of the statistics
FRACTION = Support("above 0 and below 1", lower=SMALLEST, upper=math.nextafter(1, 0))


class _Fit(NamedTuple):
    n: Real
    logs: Real  # the mean of log(y)
    rest_logs: Real  # and of log(1 - y)
    gap: Real  # how far the two geometric means fall short of summing to 1, as a log
    rounding: Real
    a: Real  # the likeliest shapes
    b: Real


class BetaModel(PairModel):
    """Fractions between 0 and 1, of unknown mean and concentration: y ~ Beta(a, b).

    The answers are about the mean, a / (a + b); `marginal("concentration")` is a + b. The prior is
    `Independent(mean=..., concentration=...)`. For successes out of trials, use the binomial model.

    >>> round(BetaModel().update([0.2, 0.3, 0.7, 0.8]).mean(), 9)
    0.5
    """

    name = "beta"
    inputs = (Input("y", FRACTION, "The fractions."),)
    parameters = ("mean", "concentration")
    outer = "concentration"
    ranges = (UNIT, HALF_LINE)

    def default_prior(self) -> Independent:
        return Independent(mean=Beta(1, 1), concentration=VAGUE)

    def terms(self, xp: Math, y: Column) -> Terms:
        return {"n": Sum(1.0), "logs": Sum(xp.log(y)), "rest_logs": Sum(log1p(xp, 0.0 - y))}

    @quiet
    def fit(self, stats: Stats) -> _Fit:
        logs, rest_logs = (where(stats.n > 0, share(x, stats.n), -1.0) for x in (stats.logs, stats.rest_logs))
        least = np.minimum(logs, rest_logs)
        gap = real(np.maximum(-np.logaddexp(logs, rest_logs), 0.0))
        fit = _Fit(stats.n, logs, rest_logs, gap, real(2e-16 * np.exp(least) * (1 - least)), math.nan, math.nan)

        def expected_gap(total: Array) -> Real:
            a, b = _shapes(_mean_peak(total, fit)[0], total)
            return -gamma_gap(total) - np.log(a / total * exp(-gamma_gap(a)) + b / total * exp(-gamma_gap(b)))

        total = with_gap(expected_gap, gap)
        a, b = _shapes(_mean_peak(total, fit)[0], total)
        return fit._replace(a=a, b=b)

    def log_constant(self, stats: Stats) -> Real:
        fit = self.fit(stats)
        peaks = log_gamma_peak(fit.a) + log_gamma_peak(fit.b) - log_gamma_peak(fit.a + fit.b)
        first, second = _tilts(fit)
        return fit.n * (peaks + fit.a * first + fit.b * second) - stats.logs - stats.rest_logs

    def kernel(self, pair: list[Real], fit: _Fit) -> Real:
        return _kernel(pair[0], pair[1], fit)

    def peak(self, stats: Stats) -> Mark:
        fit = self.fit(stats)
        return _mean_peak(fit.a + fit.b, fit)

    def inner(self, outer: Real, prior: Independent, fit: _Fit) -> Distribution:
        return _mean_given(outer, prior, fit)

    def marginal(self, name: str, dist: Pair) -> Product:
        (mean, concentration), total = dist.prior.parts, dist.fit.a + dist.fit.b
        if name == "mean":
            return dist.times(mean, _over_concentrations, _mean_peak(total, dist.fit))
        return dist.times(concentration, _over_means, _total_peak(dist.fit))

    def predictive_of(self, dist: Pair) -> Distribution:
        typical = (dist.fit.a + dist.fit.b,)
        return _NextValue.unchecked(
            given=_observation, dist=dist.marginal("mean"), conditions=typical, limits=UNIT, near=None, pair=dist
        )

    def observation(self, value: tuple[Real, Real]) -> Beta:
        return _observation(*value)


class _NextValue(Averaged):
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
        means, inner = nodes(_mean_given(totals, self.pair.prior, self.pair.fit))
        kept = inner * outer > NEGLIGIBLE
        return _observation(means, totals)[kept], np.log((inner * outer)[kept])

    def _nested(self, log_value: Callable[..., Real], x: Real) -> Real:
        def kernel(mean: Real, total: Real, fit: _Fit, x: Real) -> Real:
            return _kernel(mean, total, fit) + log_value(_observation(mean, total), x)

        def section(total: Real, prior: Independent, fit: _Fit, x: Real) -> Real:
            total = np.minimum(total, MOST_TOTAL)
            centre, width = _mean_peak(total, fit)
            peak = where(fit.n > 0, centre, x), where(fit.n > 0, width, np.sqrt(x * (1 - x) / (total + 1)))
            return log_section(prior.marginal("mean"), kernel, peak, total, fit, x)

        prior, fit = self.pair.prior, self.pair.fit
        area = log_expectation(prior.marginal("concentration"), section, prior, fit, x, near=[_total_peak(fit)])
        return area - self.pair.log_area

    def _mean(self) -> Real:
        return self.dist._mean()

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Real:
        return _observation(*self.pair._sample(shape, rng))._sample(shape, rng)


def _shapes(mean: Real, total: Real) -> tuple[Real, Real]:
    return mean * total, (1 - mean) * total


def _observation(mean: Real, total: Real) -> Beta:
    a, b = _shapes(mean, total)
    return Beta.unchecked(a=a, b=b)


def _tilts(fit: _Fit) -> tuple[Real, Real]:
    """Each mean log, less the log of the likeliest mean."""
    return fit.logs + np.log1p(fit.b / fit.a), fit.rest_logs + np.log1p(fit.a / fit.b)


def _kernel(mean: Real, total: Real, fit: _Fit) -> Real:
    (a, b), best = _shapes(mean, total), fit.a + fit.b
    whole = gamma_peak_change(best, total, (a - fit.a) + (b - fit.b))
    parts = (
        gamma_peak_change(start, shape) - deviance(shape, total * (start / best)) + (shape - start) * tilt
        for shape, start, tilt in zip((a, b), (fit.a, fit.b), _tilts(fit), strict=True)
    )
    return fit.n * (sum(parts) - whole)


@quiet
def _mean_peak(total: Real, fit: _Fit) -> Mark:
    odds = fit.logs - fit.rest_logs

    def miss(logit: Array) -> tuple[Real, Real]:
        a, b = total * special.expit(logit), total * special.expit(-logit)
        return logit - gamma_gap(a) + gamma_gap(b) - odds, a * b / total * (trigamma(a) + trigamma(b))

    mean = real(special.expit(solve(miss, odds * total / (1 + total), -700.0, 36.0, tolerance=1e-9)))
    return mean, 1 / (total * np.sqrt(fit.n * sum(map(trigamma, _shapes(mean, total)))))


def _total_peak(fit: _Fit) -> Mark:
    return fit.a + fit.b, (fit.a + fit.b) * sqrt(divide(2.0, fit.n))


def _mean_given(total: Real, prior: Independent, fit: _Fit) -> Product:
    likelihood = Curve.unchecked(function=_kernel, arguments=(total, fit), near=(_mean_peak(total, fit),))
    return Product([prior.marginal("mean"), likelihood])


def _over_means(total: Real, prior: Independent, fit: _Fit) -> Real:
    total = np.minimum(total, MOST_TOTAL)
    return log_section(prior.marginal("mean"), _kernel, _mean_peak(total, fit), total, fit)


def _over_concentrations(mean: Real, prior: Independent, fit: _Fit) -> Real:
    def expected_gap(total: Array) -> Real:
        a, b = _shapes(mean, total)
        return mean * gamma_gap(a) + (1 - mean) * gamma_gap(b) - gamma_gap(total)

    centre, rest = exp(fit.logs + fit.gap), exp(fit.rest_logs + fit.gap)
    best = with_gap(expected_gap, fit.gap + deviance(mean, centre) + deviance(1 - mean, rest))
    peak = best, best * sqrt(divide(2.0, fit.n))
    return log_section(
        prior.marginal("concentration"), lambda total, *rest: _kernel(rest[0], total, rest[1]), peak, mean, fit
    )
