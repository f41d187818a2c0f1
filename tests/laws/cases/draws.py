"""Draws that stop at a success, or are not put back."""

import numpy as np
from laws.case import Case
from scipy import stats

import exactbayes as xb

POPULATION = 400


def draws(rng, n):
    trials = rng.integers(1, 4, n)
    return {"successes": rng.binomial(trials, 0.4), "trials": trials}


def one_after_another(total, successes, trials):
    drawn, found = np.cumsum(trials) - trials, np.cumsum(successes) - successes
    return stats.hypergeom.logpmf(successes, POPULATION - drawn, total - found, trials)


CASES = [
    Case(
        "geometric",
        xb.GeometricModel(prior=xb.Beta(4, 3)),
        xb.Beta(9, 20),
        [0.2, 0.65],
        lambda rng, n: {"y": rng.geometric(0.3, n)},
        lambda rate, y: stats.geom.logpmf(y, rate),
    ),
    Case(
        "negative binomial",
        xb.NegativeBinomialModel(2.5, prior=xb.Beta(4, 3)),
        xb.Beta(9, 20),
        [0.2, 0.65],
        lambda rng, n: {"y": rng.negative_binomial(2.5, 0.3, n)},
        lambda rate, y: stats.nbinom.logpmf(y, 2.5, rate),
    ),
    Case(
        "hypergeometric",
        xb.HypergeometricModel(POPULATION, prior=xb.BetaBinomial(POPULATION, 2, 3)),
        xb.BetaBinomial(POPULATION, 9, 4),
        [120, 200],
        draws,
        one_after_another,
        most_rows=120,
    ),
]
