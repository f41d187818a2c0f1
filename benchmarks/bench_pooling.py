"""Many groups: empirical Bayes, the full hierarchy and ranks."""

from functools import cache

import numpy as np
from harness import Race
from scipy import optimize, stats

import exactbayes as xb

# Simulated like the 71 rat tumour experiments of Tarone (1982); then the eight schools of Rubin (1981).
_rng = np.random.default_rng(0)
RATS = _rng.choice([20, 20, 20, 20, 19, 19, 18, 14, 23, 25, 47, 50], 71)
TUMOURS = _rng.binomial(RATS, _rng.beta(2.3, 14.1, 71))
EFFECTS, ERRORS = np.array([28, 8, -3, 7, -1, 1, 18, 12.0]), np.array([15, 10, 16, 11, 9, 11, 10, 18.0])


@cache
def counts(groups):
    rng = np.random.default_rng(0)
    trials = rng.integers(1, 1_000, groups)
    return rng.binomial(trials, rng.beta(8, 40, groups)), trials


def fitted(groups):
    successes, trials = counts(groups)
    return xb.empirical_bayes(xb.BinomialModel().update(successes=successes, trials=trials, each_row=True))


def scipy_intervals(groups):
    successes, trials = counts(groups)
    found = optimize.minimize(
        lambda x: -stats.betabinom.logpmf(successes, trials, *np.exp(x)).mean(), [1.0, 3.0], method="L-BFGS-B"
    )
    a, b = np.exp(found.x)
    return stats.beta.interval(0.95, a + successes, b + trials - successes)


def sampled_ranks(groups, draws=25):
    post, rng = fitted(groups).dist, np.random.default_rng(0)
    return sum(stats.rankdata(-rng.beta(post.a, post.b)) for _ in range(draws)) / draws


def rat_model(pm):
    mean, scale = pm.Uniform("mean", 0, 1), pm.HalfFlat("scale")  # uniform on these is (a + b)**(-5/2)
    pm.Binomial("y", RATS, pm.Beta("theta", mean / scale**2, (1 - mean) / scale**2, shape=71), observed=TUMOURS)


def school_model(pm):
    theta = pm.Deterministic("theta", pm.Flat("mean") + pm.HalfFlat("spread") * pm.Normal("z", shape=8))
    pm.Normal("y", theta, ERRORS, observed=EFFECTS)


def sampler(build):
    """A function that gives 4,000 draws of every group. The model is compiled beforehand."""
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        build(pm)
    compiled = nutpie.compile_pymc_model(model)
    return lambda: nutpie.sample(compiled, chains=4, seed=1, progress_bar=False).posterior["theta"].values


def hierarchy_races(name, posterior, build, atol):
    draws = sampler(build)
    yield Race(
        f"The {name} hierarchy: means",
        "PyMC with nutpie",
        lambda: xb.hierarchical(posterior()).mean(),
        lambda: draws().mean(axis=(0, 1)),
        target=5,
        atol=atol,
    )
    yield Race(
        f"The {name} hierarchy: intervals",
        "PyMC with nutpie",
        lambda: xb.hierarchical(posterior()).interval(),
        lambda: np.quantile(draws(), [0.025, 0.975], axis=(0, 1)),
        target=5,
        atol=4 * atol,
    )


def races():
    yield Race(
        "Fit and intervals, 1,000,000 binomial groups",
        "SciPy",
        lambda: fitted(1_000_000).interval(),
        lambda: scipy_intervals(1_000_000),
        target=20,
        rtol=5e-3,  # where SciPy's search stops
        ten_times=lambda: fitted(10_000_000).interval(),
    )
    yield Race(
        "Expected ranks, 100,000 binomial groups",
        "NumPy, 25 draws",
        lambda: xb.rank(fitted(100_000)).expected_rank,
        lambda: sampled_ranks(100_000),
        atol=30_000,
        ten_times=lambda: xb.rank(fitted(1_000_000)).expected_rank,
    )
    rats, schools = xb.BinomialModel(), xb.MeasurementModel()
    yield from hierarchy_races(
        "rat", lambda: rats.update(successes=TUMOURS, trials=RATS, each_row=True), rat_model, 0.01
    )
    yield from hierarchy_races("school", lambda: schools.update(EFFECTS, se=ERRORS, each_row=True), school_model, 1.0)
