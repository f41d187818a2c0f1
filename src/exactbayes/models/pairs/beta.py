"""The Beta likelihood, in its mean and its concentration or `total`. Neither is conjugate, given the other."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from exactbayes.distributions import Beta, Independent
from exactbayes.distributions.expectation import Curve
from exactbayes.distributions.product import Product
from exactbayes.models.pairs.base import Mark, log_section
from exactbayes.numerics.elementwise import Array, Real, divide, exp, quiet, real, share, sqrt, where
from exactbayes.numerics.on_use import special
from exactbayes.numerics.roots import solve
from exactbayes.numerics.shapes import gamma_gap, gamma_peak_change, trigamma, with_gap
from exactbayes.numerics.special import deviance
from exactbayes.statistics import Stats

MOST_TOTAL = 1e14  # a greater concentration would only magnify the rounding of the statistics


class Fit(NamedTuple):
    n: Real
    logs: Real  # the mean of log(y)
    rest_logs: Real  # and of log(1 - y)
    gap: Real  # how far the two geometric means fall short of summing to 1, as a log
    rounding: Real
    a: Real  # the likeliest shapes
    b: Real


@quiet
def fitted(stats: Stats) -> Fit:
    logs, rest_logs = (where(stats.n > 0, share(x, stats.n), -1.0) for x in (stats.logs, stats.rest_logs))
    least = np.minimum(logs, rest_logs)
    gap = real(np.maximum(-np.logaddexp(logs, rest_logs), 0.0))
    fit = Fit(stats.n, logs, rest_logs, gap, real(2e-16 * np.exp(least) * (1 - least)), math.nan, math.nan)

    def expected_gap(total: Array) -> Real:
        a, b = _shapes(mean_peak(total, fit)[0], total)
        return -gamma_gap(total) - np.log(a / total * exp(-gamma_gap(a)) + b / total * exp(-gamma_gap(b)))

    total = with_gap(expected_gap, gap)
    a, b = _shapes(mean_peak(total, fit)[0], total)
    return fit._replace(a=a, b=b)


def _shapes(mean: Real, total: Real) -> tuple[Real, Real]:
    return mean * total, (1 - mean) * total


def with_mean(mean: Real, total: Real) -> Beta:
    a, b = _shapes(mean, total)
    return Beta.unchecked(a=a, b=b)


def tilts(fit: Fit) -> tuple[Real, Real]:
    """Each mean log, less the log of the likeliest mean."""
    return fit.logs + np.log1p(fit.b / fit.a), fit.rest_logs + np.log1p(fit.a / fit.b)


def log_kernel(mean: Real, total: Real, fit: Fit) -> Real:
    (a, b), best = _shapes(mean, total), fit.a + fit.b
    whole = gamma_peak_change(best, total, (a - fit.a) + (b - fit.b))
    parts = (
        gamma_peak_change(start, shape) - deviance(shape, total * (start / best)) + (shape - start) * tilt
        for shape, start, tilt in zip((a, b), (fit.a, fit.b), tilts(fit), strict=True)
    )
    return fit.n * (sum(parts) - whole)


@quiet
def mean_peak(total: Real, fit: Fit) -> Mark:
    odds = fit.logs - fit.rest_logs

    def miss(logit: Array) -> tuple[Real, Real]:
        a, b = total * special.expit(logit), total * special.expit(-logit)
        return logit - gamma_gap(a) + gamma_gap(b) - odds, a * b / total * (trigamma(a) + trigamma(b))

    mean = real(special.expit(solve(miss, odds * total / (1 + total), -700.0, 36.0, tolerance=1e-9)))
    return mean, 1 / (total * np.sqrt(fit.n * sum(map(trigamma, _shapes(mean, total)))))


def total_peak(fit: Fit) -> Mark:
    return fit.a + fit.b, (fit.a + fit.b) * sqrt(divide(2.0, fit.n))


def mean_given(total: Real, prior: Independent, fit: Fit) -> Product:
    likelihood = Curve.unchecked(function=log_kernel, arguments=(total, fit), near=(mean_peak(total, fit),))
    return Product([prior.marginal("mean"), likelihood])


def over_means(total: Real, prior: Independent, fit: Fit) -> Real:
    total = np.minimum(total, MOST_TOTAL)
    return log_section(prior.marginal("mean"), log_kernel, mean_peak(total, fit), total, fit)


def over_concentrations(mean: Real, prior: Independent, fit: Fit) -> Real:
    def expected_gap(total: Array) -> Real:
        a, b = _shapes(mean, total)
        return mean * gamma_gap(a) + (1 - mean) * gamma_gap(b) - gamma_gap(total)

    centre, rest = exp(fit.logs + fit.gap), exp(fit.rest_logs + fit.gap)
    best = with_gap(expected_gap, fit.gap + deviance(mean, centre) + deviance(1 - mean, rest))
    peak = best, best * sqrt(divide(2.0, fit.n))
    return log_section(
        prior.marginal("concentration"), lambda total, *rest: log_kernel(rest[0], total, rest[1]), peak, mean, fit
    )
