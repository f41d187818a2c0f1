"""Log probabilities of counts, accurate at any size.

Differences of log-gammas lose a digit for every digit in the counts. Following Loader (2000), each
quantity here is instead a small Stirling term less a deviance, and neither cancels.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import partial, reduce
from operator import add

import numpy as np

from exactbayes.numerics.elementwise import Real, divide, log, log1p, patch, quiet, where
from exactbayes.numerics.lookup import ENTRIES, FEW, looked_up
from exactbayes.numerics.on_use import special

LOG_TWO_PI = math.log(2 * math.pi)
STIRLING_FROM = 16.0
WEAK_WORTH = 100.0  # under a prior worth less, the cells of a multinomial can be weighed apart with little cancelling
STIRLING_SERIES = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680, 1 / 1188)  # in odd powers of 1 / count

_sum = partial(reduce, add)  # the built-in begins with a pass that adds zero


def stirling_remainder(count: Real) -> Real:
    """log(count!) less Stirling's formula, from STIRLING_FROM on. Operators only, so engines run it too."""
    inverse = 1.0 / count
    square, total = inverse * inverse, STIRLING_SERIES[-1]
    for coefficient in STIRLING_SERIES[-2::-1]:
        total = total * square + coefficient
    return total * inverse


@quiet
def log_poisson_peak(count: Real) -> Real:
    """log Poisson(count | mean = count), for any real count of zero or more."""
    if isinstance(count, float):
        return float(_small_peak(count) if count < STIRLING_FROM else _large_peak(count))
    return patch(_large_peak(count), count < STIRLING_FROM, _small_peak, count)


def _small_peak(count: Real) -> Real:
    return special.xlogy(count, count) - count - special.gammaln(count + 1)


def _large_peak(count: Real) -> Real:
    return -0.5 * (LOG_TWO_PI + log(count)) - stirling_remainder(count)


def log_gamma_peak(shape: Real) -> Real:
    """The greatest log density of log(X), for X ~ Gamma(shape): shape log(shape) - shape - lgamma(shape)."""
    return log_poisson_peak(shape) + log(shape)


@quiet
def deviance(count: Real, mean: Real) -> Real:
    """How far log Poisson(count | mean) lies below its peak: count log(count / mean) + mean - count."""
    ratio = divide(mean, count)
    return where(abs(ratio) < math.inf, count * (ratio - 1 - log(ratio)), mean)


def log_poisson(count: Real, mean: Real) -> Real:
    return log_poisson_peak(count) - deviance(count, mean)


def log_multinomial_peak(counts: Sequence[Real]) -> Real:
    """The log probability of `counts` at their own proportions, coefficient included."""
    return sum(looked_up(log_poisson_peak, count) for count in counts) - looked_up(log_poisson_peak, sum(counts))


@quiet
def log_sequence_peak(counts: Sequence[Real]) -> Real:
    """The log probability of one sequence with these counts, at their own proportions."""
    total = _sum(counts)
    if isinstance(total, np.ndarray) and total.size >= FEW and total.max() < ENTRIES:  # too small to cancel badly
        return _sum(looked_up(_log_own_power, count) for count in counts) - looked_up(_log_own_power, total)
    return -sum(where(count > 0, count * log1p(divide(total - count, count)), 0.0) for count in counts)


def _log_own_power(count: Real) -> Real:
    return special.xlogy(count, count)


def log_gamma_evidence(shape: Real, rate: Real, events: Real, exposure: Real) -> Real:
    """The log mean, under Gamma(shape, rate), of a Poisson likelihood scaled to a peak of one."""
    mean = divide(shape + events, rate + exposure)
    misfit = deviance(events, exposure * mean) + deviance(shape, rate * mean)
    return looked_up(_log_peak_ratio, events, shape) - misfit


def _log_peak_ratio(added: Real, shape: Real) -> Real:
    return log_gamma_peak(shape) - log_gamma_peak(shape + added)


def log_gamma_moment(shape: Real, rate: Real, power: Real, decay: Real) -> Real:
    """The log mean of x**power * exp(-decay * x) under Gamma(shape, rate)."""
    peaks = _log_peak_ratio(power, shape)
    growth = shape * (log1p(power / shape) - log1p(decay / rate))
    return peaks + growth + power * (log((shape + power) / (rate + decay)) - 1)


def log_dirichlet_evidence(alpha: Sequence[Real], counts: Sequence[Real]) -> Real:
    """The log mean, under Dirichlet(alpha), of a multinomial likelihood scaled to a peak of one."""
    worth, total = _sum(alpha), _sum(counts)
    if isinstance(worth, float) and worth < WEAK_WORTH:
        cells = _sum(looked_up(_log_cell, count, a) for a, count in zip(alpha, counts, strict=True))
        return cells - looked_up(_log_cell, total, worth)
    cells = sum(log_gamma_evidence(a, worth, count, total) for a, count in zip(alpha, counts, strict=True))
    return cells - looked_up(_log_peak_ratio, total, worth)


@quiet
def _log_cell(count: Real, shape: Real) -> Real:
    """lgamma(shape + count) - lgamma(shape) - count log(count) + count, which grows only as shape log(count)."""
    rest = where(count > 1e-200, count * log1p(divide(shape, count)), 0.0)
    return _log_peak_ratio(count, shape) + shape * (log(shape + count) - log(shape)) + rest
