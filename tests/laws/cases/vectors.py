"""Models of several numbers at once: shares, transitions, vectors of means, and regressions."""

import numpy as np
from laws.case import Case
from scipy import stats

import exactbayes as xb

WEATHER = ["sun", "rain", "snow"]
SHARES = [[0.2, 0.5, 0.3], [0.7, 0.1, 0.2]]
TRANSITIONS = [[*SHARES, [0.3, 0.3, 0.4]], [[0.9, 0.05, 0.05], *SHARES]]
COLUMNS = ["y1", "y2"]
MEANS = [[1.0, -2.0], [0.5, 0.0]]
COVARIANCES = [[[2.0, 0.6], [0.6, 1.0]], [[4.0, -1.5], [-1.5, 3.0]]]


def labels(rng, n):
    return {"y": rng.choice(WEATHER, n, p=SHARES[0])}


def places(y):
    return [WEATHER.index(label) for label in y]


def counts(rng, n):
    return {"y": rng.multinomial(rng.integers(1, 20, n), SHARES[0])}


def chain_log_likelihood(transitions, y):
    path = places(y)
    return np.log(1 / 3) + np.log(transitions)[path[:-1], path[1:]].sum()


def vectors(rng, n):
    return {"y": rng.multivariate_normal(MEANS[0], COVARIANCES[0], n)}


def regression_rows(rng, n):
    x = rng.normal(1, 2, (n, 2))
    return {"y": 1 + x @ [2, -1] + rng.normal(0, 1.5, n), "x": x}


CASES = [
    Case(
        "categorical",
        xb.CategoricalModel(WEATHER, prior=xb.Dirichlet([2, 0.5, 3])),
        xb.Dirichlet(4),
        SHARES,
        labels,
        lambda shares, y: np.log(shares)[places(y)],
        lambda post, y: post.predictive().logpmf(y),
    ),
    Case(
        "multinomial",
        xb.MultinomialModel(WEATHER, prior=xb.Dirichlet([2, 0.5, 3])),
        xb.Dirichlet([10, 20, 9]),
        SHARES,
        counts,
        lambda shares, y: stats.multinomial.logpmf(y, y.sum(axis=1), shares),
        lambda post, y: post.predictive(trials=y.sum()).logpmf(y),
    ),
    Case(
        "markov chain",
        xb.MarkovChainModel(WEATHER, prior=xb.Dirichlet([[3, 1, 1], [1, 2, 0.5], [1, 1, 4]])),
        xb.Dirichlet([1, 2, 3]),
        TRANSITIONS,
        labels,
        chain_log_likelihood,
        lambda post, y: post.predictive().logpmf(y),
    ),
    Case(
        "multivariate normal, covariance known",
        xb.MultivariateNormalModel(
            COVARIANCES[0], prior=xb.MultivariateNormal([0, 1], COVARIANCES[1]), columns=COLUMNS
        ),
        xb.MultivariateNormal(0.5, 2),
        MEANS,
        vectors,
        lambda mu, y: stats.multivariate_normal.logpdf(y, mu, COVARIANCES[0]),
    ),
    Case(
        "multivariate normal, mean known",
        xb.MultivariateNormalModel(mean=MEANS[0], prior=xb.InverseWishart(6, COVARIANCES[1]), columns=COLUMNS),
        xb.InverseWishart(9, 12),
        COVARIANCES,
        vectors,
        lambda covariance, y: stats.multivariate_normal.logpdf(y, MEANS[0], covariance),
    ),
    Case(
        "multivariate normal",
        xb.MultivariateNormalModel(prior=xb.NormalInverseWishart([0, 1], 0.5, 4, COVARIANCES[1]), columns=COLUMNS),
        xb.NormalInverseWishart(0, 2, 7, [5, 8]),
        list(zip(MEANS, COVARIANCES, strict=True)),
        vectors,
        lambda value, y: stats.multivariate_normal.logpdf(y, *value),
    ),
    Case(
        "linear",
        xb.LinearModel(prior=xb.NormalInverseGamma([0.5, 1, 0], np.eye(3) + 0.3, 3, 4), columns=["x1", "x2"]),
        xb.NormalInverseGamma(0, 0.1, 2, 2),
        [([1, 2, -1], 2.0), ([0, 1.5, 0.5], 7.0)],
        regression_rows,
        lambda value, y, x: stats.norm.logpdf(y, value[0][0] + x @ value[0][1:], np.sqrt(value[1])),
    ),
    Case(
        "linear, no intercept",
        xb.LinearModel(False, prior=xb.NormalInverseGamma([1, 0], [0.5, 2], 3, 4), columns=["x1", "x2"]),
        xb.NormalInverseGamma(0, 0.1, 2, 2),
        [([2, -1], 2.0), ([1.5, 0.5], 7.0)],
        regression_rows,
        lambda value, y, x: stats.norm.logpdf(y, x @ value[0], np.sqrt(value[1])),
    ),
]
