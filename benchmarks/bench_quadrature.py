"""Any prior, by quadrature."""

import numpy as np
from harness import Race

import exactbayes as xb

MODEL = xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1))


def answers(post):
    return [post.mean(), post.std(), post.prob(above=0), *post.interval()]


def compiled_sampler():
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        pm.Normal("x", pm.Cauchy("mu", 0, 1), 1, observed=3.0)
    compiled = nutpie.compile_pymc_model(model)

    def sample():
        mu = nutpie.sample(compiled, seed=1, progress_bar=False).posterior["mu"].to_numpy().ravel()
        return [mu.mean(), mu.std(), (mu > 0).mean(), *np.quantile(mu, [0.025, 0.975])]

    return sample


def races():
    yield Race(
        "A Cauchy prior: mean, sd, tail and interval",
        "PyMC with nutpie, compiled",
        lambda: answers(MODEL.update([3.0])),
        compiled_sampler(),
        target=100,
        rtol=0.0,
        atol=0.2,  # the peer samples
    )
    rng = np.random.default_rng(3)
    means, more = rng.normal(0, 3, 10_000), rng.normal(0, 3, 100_000)
    yield Race(
        "10,000 groups under that prior",
        "a loop of our single calls",
        lambda: answers(MODEL.update(means, each_row=True)),
        lambda: np.transpose([answers(MODEL.update([mean])) for mean in means]),
        target=5,
        atol=1e-12,
        ten_times=lambda: answers(MODEL.update(more, each_row=True)),
    )
