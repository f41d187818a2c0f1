"""Chances, rates and Normal means."""

import numpy as np
from laws.case import Case
from scipy import stats

import exactbayes as xb


def binomial_rows(rng, n):
    trials = rng.integers(1, 30, n)
    return {"successes": rng.binomial(trials, 0.3), "trials": trials}


CASES = [
    Case(
        "bernoulli",
        xb.BernoulliModel(prior=xb.Beta(2, 3)),
        xb.Beta(9, 1.5),
        [0.2, 0.65],
        lambda rng, n: {"y": rng.binomial(1, 0.4, n)},
        lambda rate, y: stats.bernoulli.logpmf(y, rate),
    ),
    Case(
        "binomial",
        xb.BinomialModel(prior=xb.Beta(0.5, 3)),
        xb.Beta(9, 12),
        [0.2, 0.65],
        binomial_rows,
        lambda rate, successes, trials: stats.binom.logpmf(successes, trials, rate),
    ),
    Case(
        "poisson",
        xb.PoissonModel(prior=xb.Gamma(2, rate=0.7)),
        xb.Gamma(30, rate=8),
        [1.5, 4.0],
        lambda rng, n: {"y": rng.poisson(3, n), "exposure": rng.uniform(0.5, 2, n)},
        lambda rate, y, exposure: stats.poisson.logpmf(y, rate * exposure),
    ),
    Case(
        "normal, sigma known",
        xb.NormalModel(sigma=2, prior=xb.Normal(1, 3)),
        xb.Normal(4, 0.5),
        [-1.0, 3.5],
        lambda rng, n: {"y": rng.normal(3, 2, n)},
        lambda mu, y: stats.norm.logpdf(y, mu, 2),
    ),
    Case(
        "normal",
        xb.NormalModel(prior=xb.NormalInverseGamma(1, 0.5, 3, 4)),
        xb.NormalInverseGamma(4, 5, 6, 20),
        [(1.0, 2.0), (3.5, 6.0)],
        lambda rng, n: {"y": rng.normal(3, 2, n)},
        lambda value, y: stats.norm.logpdf(y, value[0], np.sqrt(value[1])),
    ),
    Case(
        "measurement",
        xb.MeasurementModel(prior=xb.Normal(1, 3)),
        xb.Normal(4, 0.5),
        [-1.0, 3.5],
        lambda rng, n: {"y": rng.normal(3, 2, n), "se": rng.uniform(0.5, 3, n)},
        lambda mu, y, se: stats.norm.logpdf(y, mu, se),
    ),
]
