"""Angles, and the models with no closed normaliser."""

from laws.case import Case
from scipy import stats

import exactbayes as xb


def angles(rng, n):
    return {"y": rng.vonmises(0.8, 3, n)}


def sizes(rng, n):
    return {"y": rng.gamma(3, 0.5, n)}


CASES = [
    Case(
        "von mises, kappa known",
        xb.VonMisesModel(kappa=3, prior=xb.VonMises(0.3, 1.5)),
        xb.VonMises(1, 6),
        [0.5, 1.1],
        angles,
        lambda mu, y: stats.vonmises.logpdf(y, 3, mu),
    ),
    Case(
        "von mises, mu known",
        xb.VonMisesModel(mu=0.7, prior=xb.Gamma(3, rate=1)),
        xb.LogNormal(1, 0.5),
        [1.5, 4.0],
        angles,
        lambda kappa, y: stats.vonmises.logpdf(y, kappa, 0.7),
        examples=2,
    ),
    Case(
        "von mises",
        xb.VonMisesModel(prior=xb.Independent(mu=xb.VonMises(0.3, 1.5), kappa=xb.Gamma(3, rate=1))),
        xb.Independent(mu=xb.VonMises(1, 6)),
        [(0.5, 1.5), (1.1, 4.0)],
        angles,
        lambda value, y: stats.vonmises.logpdf(y, value[1], value[0]),
        examples=1,
    ),
    Case(
        "gamma, rate known",
        xb.GammaModel(rate=2, prior=xb.Gamma(3, rate=1)),
        xb.LogNormal(1, 0.5),
        [1.5, 4.0],
        sizes,
        lambda shape, y: stats.gamma.logpdf(y, shape, scale=0.5),
        examples=2,
    ),
    Case(
        "gamma",
        xb.GammaModel(prior=xb.Independent(shape=xb.Gamma(3, rate=1), rate=xb.Gamma(4, rate=2))),
        xb.Independent(rate=xb.Gamma(9, rate=3)),
        [(1.5, 1.0), (4.0, 2.5)],
        sizes,
        lambda value, y: stats.gamma.logpdf(y, value[0], scale=1 / value[1]),
        examples=2,
    ),
    Case(
        "normal, separate priors",
        xb.NormalModel(prior=xb.Independent(mu=xb.StudentT(5, 1, 2), variance=xb.InverseGamma(3, scale=4))),
        xb.Independent(mu=xb.Normal(2, 1), variance=xb.InverseGamma(4, scale=3)),
        [(0.5, 1.5), (1.1, 4.0)],
        sizes,
        lambda value, y: stats.norm.logpdf(y, value[0], value[1] ** 0.5),
        examples=1,
    ),
    Case(
        "beta",
        xb.BetaModel(prior=xb.Independent(mean=xb.Beta(2, 3), concentration=xb.Gamma(3, rate=0.4))),
        xb.Independent(mean=xb.Beta(9, 12)),
        [(0.3, 4.0), (0.45, 9.0)],
        lambda rng, n: {"y": rng.beta(3, 5, n)},
        lambda value, y: stats.beta.logpdf(y, value[0] * value[1], (1 - value[0]) * value[1]),
        examples=1,
    ),
]
