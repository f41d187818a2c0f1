"""Models of several numbers: an update and a summary."""

from functools import partial

import numpy as np
from conjugate import distributions as theirs
from conjugate import helpers, models
from harness import Race
from scipy import stats

import exactbayes as xb

WIDTH = 3
EYE, ZEROS = np.eye(WIDTH), np.zeros(WIDTH)
SHARES = [0.2, 0.5, 0.3]
GROUPS, GROUP_SIZE = 100_000, 10
SAMPLED_GROUPS = 200  # the peer has no groups for Normal data, and a loop over them all takes minutes


def summary(dist):
    return np.array([dist.mean(), dist.std(), *dist.interval(0.95)])


def beta_summary(alpha):
    return summary(stats.beta(alpha, alpha.sum(axis=-1, keepdims=True) - alpha))


def categorical(y):
    x = np.bincount(y, minlength=WIDTH)
    return beta_summary(
        models.categorical_dirichlet(
            **helpers.categorical_dirichlet_inputs(x), prior=theirs.Dirichlet(np.ones(WIDTH))
        ).alpha
    )


def multinomial(y):
    inputs = helpers.multinomial_dirichlet_inputs(y.sum(axis=0))
    return beta_summary(models.multinomial_dirichlet(**inputs, prior=theirs.Dirichlet(np.ones(WIDTH))).alpha)


def markov_chain(y):
    """The peer has no chain, so its Dirichlet update is given the transitions."""
    steps = np.bincount(y[:-1] * WIDTH + y[1:], minlength=WIDTH**2).reshape(WIDTH, WIDTH)
    return beta_summary(models.multinomial_dirichlet(x=steps, prior=theirs.Dirichlet(np.ones((WIDTH, WIDTH)))).alpha)


def covariance_known(y):
    inputs = helpers.multivariate_normal_known_covariance_inputs(y)
    post = models.multivariate_normal_known_covariance(**inputs, cov=EYE, prior=theirs.MultivariateNormal(ZEROS, EYE))
    return summary(stats.norm(post.mu, np.sqrt(post.cov.diagonal())))


def mean_known(y):
    inputs = helpers.multivariate_normal_known_mean_inputs(y, ZEROS)
    post = models.multivariate_normal_known_mean(**inputs, prior=theirs.InverseWishart(5, EYE))
    return summary(stats.invgamma((post.nu - WIDTH + 1) / 2, scale=post.psi.diagonal() / 2))


def neither_known(y):
    prior = theirs.NormalInverseWishart(mu=ZEROS, kappa=1, nu=5, psi=EYE)
    post = models.multivariate_normal(**helpers.multivariate_normal_inputs(y), prior=prior)
    df = post.nu - WIDTH + 1
    return summary(stats.t(df, post.mu, np.sqrt(post.psi.diagonal() / post.kappa / df)))


def linear(y, x):
    prior = theirs.NormalInverseGamma(mu=np.zeros(WIDTH + 1), delta_inverse=np.eye(WIDTH + 1), alpha=2, beta=2)
    post = models.linear_regression(**helpers.linear_regression_inputs(np.c_[np.ones(len(y)), x], y), prior=prior)
    return summary(stats.t(2 * post.alpha, post.mu, np.sqrt(post.delta_inverse.diagonal() * post.beta / post.alpha)))


def labels(rng, n):
    return {"y": rng.choice(WIDTH, n, p=SHARES)}


def counts(rng, n):
    return {"y": rng.multinomial(20, SHARES, n)}


def vectors(rng, n):
    return {"y": rng.normal(1, 1, (n, WIDTH))}


def regression(rng, n):
    x = rng.normal(1, 1, (n, WIDTH))
    return {"y": 1 + x @ [1, 2, 3] + rng.normal(0, 2, n), "x": x}


CASES = [
    ("Categorical", xb.CategoricalModel(range(WIDTH)), categorical, labels),
    ("Multinomial", xb.MultinomialModel(), multinomial, counts),
    ("Markov chain", xb.MarkovChainModel(range(WIDTH)), markov_chain, labels),
    (
        "Multivariate Normal, covariance known",
        xb.MultivariateNormalModel(EYE, prior=xb.MultivariateNormal(ZEROS, EYE)),
        covariance_known,
        vectors,
    ),
    (
        "Multivariate Normal, mean known",
        xb.MultivariateNormalModel(mean=ZEROS, prior=xb.InverseWishart(5, EYE)),
        mean_known,
        vectors,
    ),
    (
        "Multivariate Normal",
        xb.MultivariateNormalModel(prior=xb.NormalInverseWishart(ZEROS, 1, 5, EYE)),
        neither_known,
        vectors,
    ),
    ("Linear", xb.LinearModel(prior=xb.NormalInverseGamma(0, 1, 2, 2)), linear, regression),
]


def ours(model, rows, by=None):
    post = model.update(**rows, by=by)
    return np.array([field.values for field in post.summary().fields[1:]])


def looped(peer, rows):
    starts = range(0, SAMPLED_GROUPS * GROUP_SIZE, GROUP_SIZE)
    return np.stack([peer(**{name: x[at : at + GROUP_SIZE] for name, x in rows.items()}) for at in starts], axis=1)


def first_groups(model, rows, by):
    return ours(model, rows, by)[:, :SAMPLED_GROUPS]


def tallied(cells, *shape):
    keys = cells + np.arange(GROUPS)[:, None] * np.prod(shape)
    return np.bincount(keys.ravel(), minlength=GROUPS * np.prod(shape)).reshape(GROUPS, *shape)


COUNTED = {  # the peer's Dirichlet takes every group's counts at once
    "Categorical": lambda y: tallied(y, WIDTH),
    "Multinomial": lambda y: y.sum(axis=1),
    "Markov chain": lambda y: tallied(y[:, :-1] * WIDTH + y[:, 1:], WIDTH, WIDTH),
}


def all_groups(count, y):
    x = count(y.reshape(GROUPS, GROUP_SIZE, *y.shape[1:]))
    post = models.multinomial_dirichlet(x=x.reshape(-1, WIDTH), prior=theirs.Dirichlet(np.ones(WIDTH)))
    return beta_summary(post.alpha.reshape(x.shape))


def races():
    rng = np.random.default_rng(6)
    by = np.arange(GROUPS).repeat(GROUP_SIZE)
    for name, model, peer, draw in CASES:
        for n in (10, 10_000_000):
            rows = draw(rng, n)
            yield Race(f"{name}, {n:,} rows", "conjugate-models", partial(ours, model, rows), partial(peer, **rows), 2)
        rows = draw(rng, len(by))
        work = f"{name}, {GROUPS:,} groups"
        if name in COUNTED:
            peer = partial(all_groups, COUNTED[name], rows["y"])
            yield Race(work, "conjugate-models", partial(ours, model, rows, by), peer, 2)
        else:  # some intervals end near zero, hence atol
            sides = partial(first_groups, model, rows, by), partial(looped, peer, rows)
            yield Race(work, f"conjugate-models, on only {SAMPLED_GROUPS} groups", *sides, atol=1e-10)
