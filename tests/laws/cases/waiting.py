"""Waiting times, sizes and spreads: the models with a Gamma, inverse gamma or Pareto prior."""

import numpy as np
from laws.case import Case
from scipy import stats

import exactbayes as xb


def waits(rng, n):
    return {"y": rng.gamma(2, 1.5, n), "event": rng.binomial(1, 0.7, n)}


def censored(dist, y, event):
    return np.where(event, dist.logpdf(y), dist.logsf(y))


CASES = [
    Case(
        "exponential",
        xb.ExponentialModel(prior=xb.Gamma(3, rate=10)),
        xb.Gamma(8, rate=9),
        [0.2, 0.9],
        waits,
        lambda rate, **rows: censored(stats.expon(scale=1 / rate), **rows),
    ),
    Case(
        "exponential, on its scale",
        xb.ExponentialModel(prior=xb.InverseGamma(4, scale=10)),
        xb.InverseGamma(8, scale=9),
        [1.2, 5.0],
        waits,
        lambda scale, **rows: censored(stats.expon(scale=scale), **rows),
    ),
]
