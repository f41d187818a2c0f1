"""Waiting times, sizes and spreads: the models with a Gamma, inverse gamma or Pareto prior."""

import numpy as np
from laws.case import Case
from scipy import stats

import exactbayes as xb


def waits(rng, n):
    return {"y": rng.gamma(2, 1.5, n), "event": rng.binomial(1, 0.7, n)}


def censored(dist, y, event):
    return np.where(event, dist.logpdf(y), dist.logsf(y))


def sizes(rng, n):
    return {"y": 1 + rng.gamma(2, 1.5, n)}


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
    Case(
        "weibull",
        xb.WeibullModel(1.7, prior=xb.Gamma(3, rate=10)),
        xb.Gamma(8, rate=40),
        [0.05, 0.3],
        waits,
        lambda rate, **rows: censored(stats.weibull_min(1.7, scale=rate ** (-1 / 1.7)), **rows),
    ),
    Case(
        "weibull, on its scale",
        xb.WeibullModel(0.8, prior=xb.InverseGamma(4, scale=10)),
        xb.InverseGamma(8, scale=9),
        [1.2, 5.0],
        waits,
        lambda scale, **rows: censored(stats.weibull_min(0.8, scale=scale ** (1 / 0.8)), **rows),
    ),
    Case(
        "gamma, shape known",
        xb.GammaModel(shape=2.5, prior=xb.Gamma(3, rate=4)),
        xb.Gamma(8, rate=9),
        [0.4, 0.9],
        sizes,
        lambda rate, y: stats.gamma.logpdf(y, 2.5, scale=1 / rate),
    ),
    Case(
        "inverse gamma",
        xb.InverseGammaModel(3.5, prior=xb.Gamma(3, rate=0.4)),
        xb.Gamma(8, rate=1),
        [6.0, 12.0],
        sizes,
        lambda scale, y: stats.invgamma.logpdf(y, 3.5, scale=scale),
    ),
    Case(
        "pareto",
        xb.ParetoModel(0.9, prior=xb.Gamma(3, rate=2)),
        xb.Gamma(8, rate=9),
        [0.5, 1.5],
        sizes,
        lambda shape, y: stats.pareto.logpdf(y, shape, scale=0.9),
    ),
    Case(
        "uniform",
        xb.UniformModel(prior=xb.Pareto(3, 2.5)),
        xb.Pareto(5, 4),
        [5.0, 5.5],
        lambda rng, n: {"y": rng.uniform(0, 5, n)},
        lambda bound, y: stats.uniform.logpdf(y, 0, bound),
    ),
    Case(
        "normal, mu known",
        xb.NormalModel(mu=3, prior=xb.InverseGamma(3, scale=5)),
        xb.InverseGamma(8, scale=40),
        [2.0, 6.0],
        sizes,
        lambda variance, y: stats.norm.logpdf(y, 3, np.sqrt(variance)),
    ),
    Case(
        "log-normal",
        xb.LogNormalModel(prior=xb.NormalInverseGamma(1, 0.5, 3, 1)),
        xb.NormalInverseGamma(2, 5, 6, 4),
        [(1.0, 0.2), (1.5, 0.6)],
        sizes,
        lambda value, y: stats.lognorm.logpdf(y, np.sqrt(value[1]), scale=np.exp(value[0])),
    ),
]
