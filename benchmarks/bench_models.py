"""Every model of one variable: an update and a summary.

The peer is conjugate-models with its own helpers for the statistics, and `np.bincount` behind them for groups. On ten
million rows it is enough to meet either target: twice the peer's speed, or within 1.3 times one bare pass.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np
from conjugate import distributions as theirs
from conjugate import helpers, models
from harness import Race
from scipy import stats

import exactbayes as xb

GROUPS, ROWS_EACH, MANY_ROWS = 100_000, 10, 10_000_000
BETA, GAMMA, INVERSE_GAMMA = xb.Beta(2, 3), xb.Gamma(3, rate=2), xb.InverseGamma(3, scale=2)
NORMAL, JOINT = xb.Normal(1, 2), xb.NormalInverseGamma(0, 1, 3, 2)
THEIR_BETA = theirs.Beta(2.0, 3.0)  # with integer shapes, SciPy's standard deviation overflows
THEIR_GAMMA, THEIR_INVERSE_GAMMA = theirs.Gamma(3.0, 2.0), theirs.InverseGamma(3.0, 2.0)
THEIR_JOINT = theirs.NormalInverseGamma(mu=0, nu=1, alpha=3, beta=2)


@dataclass
class Entry:
    name: str
    model: xb.Model
    draw: Callable  # (rng, n) -> the inputs, in the order that the helper takes them
    helper: Callable | None = None  # None where the peer has no normalised posterior
    update: Callable | None = None
    arguments: dict = field(default_factory=dict)
    frozen: Callable = lambda posterior: posterior.dist
    groups: int = GROUPS  # fewer where each group takes a quadrature of its own

    def ours(self, rows, by=None):
        return [field.values for field in self.model.update(**rows, by=by).summary().fields[1:]]

    def peer(self, rows, by=None):
        offered = inspect.signature(self.helper).parameters if by is not None else ()
        reducers = {name: reducer for name, reducer in by_group(by).items() if name in offered}
        dist = self.frozen(self.update(**self.helper(*rows.values(), **reducers), **self.arguments))
        return dist.mean(), dist.std(), *dist.interval(0.95)


def by_group(codes):
    def largest(values):
        tops = np.full(GROUPS, -np.inf)
        np.maximum.at(tops, codes, values)
        return tops

    return {"sum_fn": lambda x: np.bincount(codes, x), "len_fn": lambda x: np.bincount(codes), "max_fn": largest}


def student(joint):
    return stats.t(2 * joint.alpha, joint.mu, np.sqrt(joint.beta / joint.alpha / joint.nu))


def sizes(rng, n):
    return {"y": 1 + rng.gamma(2, 1.5, n)}


def angles(rng, n):
    return {"y": rng.vonmises(1, 3, n)}


def trials(rng, n):
    return {"successes": rng.binomial(20, 0.3, n), "trials": np.full(n, 20)}


def measurement_inputs(y, se, sum_fn=np.sum):
    """The peer has no such model, but its Normal takes precisions in place of counts."""
    return {"x_total": sum_fn(y / se**2), "n": sum_fn(1 / se**2)}


def weibull_inputs(y, sum_fn=None, len_fn=None):
    return helpers.weibull_inverse_gamma_known_shape_inputs(y, 1.5, sum_fn=sum_fn, len_fn=len_fn)


def negative_binomial_inputs(y, sum_fn=None, len_fn=None):
    return helpers.negative_binomial_beta_inputs(y, 3, sum_fn=sum_fn, len_fn=len_fn)


def pareto_inputs(y, sum_fn=None, len_fn=None):
    return helpers.pareto_gamma_inputs(y, x_m=1, sum_fn=sum_fn, len_fn=len_fn)


# fmt: off
ENTRIES = [
    Entry("bernoulli", xb.BernoulliModel(prior=BETA), lambda rng, n: {"y": rng.binomial(1, 0.3, n)},
          helpers.bernoulli_beta_inputs, models.binomial_beta, {"prior": THEIR_BETA}),
    Entry("binomial", xb.BinomialModel(prior=BETA), trials,
          helpers.binomial_beta_inputs, models.binomial_beta, {"prior": THEIR_BETA}),
    Entry("geometric", xb.GeometricModel(prior=BETA), lambda rng, n: {"y": rng.geometric(0.3, n)},
          helpers.geometric_beta_inputs, models.geometric_beta, {"prior": THEIR_BETA}),
    Entry("negative binomial", xb.NegativeBinomialModel(3, prior=BETA), lambda rng, n: {"y": rng.poisson(7, n)},
          negative_binomial_inputs, models.negative_binomial_beta, {"prior": THEIR_BETA}),
    Entry("poisson", xb.PoissonModel(prior=GAMMA), lambda rng, n: {"y": rng.poisson(3, n)},
          helpers.poisson_gamma_inputs, models.poisson_gamma, {"prior": THEIR_GAMMA}),
    Entry("exponential", xb.ExponentialModel(prior=GAMMA), sizes,  # the peer's own swaps the count and the total
          helpers.exponential_gamma_inputs, models.gamma_known_shape, {"alpha": 1, "prior": THEIR_GAMMA}),
    Entry("weibull", xb.WeibullModel(1.5, prior=INVERSE_GAMMA), sizes,
          weibull_inputs, models.weibull_inverse_gamma_known_shape, {"prior": THEIR_INVERSE_GAMMA}),
    Entry("gamma, shape known", xb.GammaModel(shape=2, prior=GAMMA), sizes,
          helpers.gamma_known_shape_inputs, models.gamma_known_shape, {"alpha": 2, "prior": THEIR_GAMMA}),
    Entry("inverse gamma", xb.InverseGammaModel(2, prior=GAMMA), sizes,
          helpers.inverse_gamma_known_rate_inputs, models.inverse_gamma_known_rate, {"alpha": 2, "prior": THEIR_GAMMA}),
    Entry("pareto", xb.ParetoModel(1, prior=GAMMA), sizes,
          pareto_inputs, models.pareto_gamma, {"prior": THEIR_GAMMA}),
    Entry("uniform", xb.UniformModel(prior=xb.Pareto(3, 1)), sizes,
          helpers.uniform_pareto_inputs, models.uniform_pareto, {"prior": theirs.Pareto(1, 3)}),
    Entry("normal, sigma known", xb.NormalModel(sigma=2, prior=NORMAL), sizes,
          helpers.normal_known_variance_inputs, models.normal_known_variance, {"var": 4, "prior": theirs.Normal(1, 2)}),
    Entry("normal, mu known", xb.NormalModel(mu=4, prior=INVERSE_GAMMA), sizes,
          helpers.normal_known_mean_inputs, models.normal_known_mean, {"mu": 4, "prior": THEIR_INVERSE_GAMMA}),
    Entry("normal", xb.NormalModel(prior=JOINT), sizes,
          helpers.normal_inputs, models.normal, {"prior": THEIR_JOINT}, student),
    Entry("measurement", xb.MeasurementModel(prior=NORMAL), lambda rng, n: sizes(rng, n) | {"se": 1 + rng.random(n)},
          measurement_inputs, models.normal_known_variance, {"var": 1, "prior": theirs.Normal(1, 2)}),
    Entry("log-normal", xb.LogNormalModel(prior=JOINT), sizes,
          helpers.log_normal_inputs, models.log_normal, {"prior": THEIR_JOINT}, student),
    Entry("hypergeometric", xb.HypergeometricModel(10**9), trials, groups=10),  # the peer's ignores the sample size
    Entry("von mises, kappa known", xb.VonMisesModel(kappa=3), angles),
    Entry("von mises, mu known", xb.VonMisesModel(mu=1), angles, groups=1_000),
    Entry("von mises", xb.VonMisesModel(), angles, groups=10),
    Entry("gamma, rate known", xb.GammaModel(rate=1), sizes, groups=1_000),
    Entry("gamma", xb.GammaModel(), sizes, groups=1_000),
    Entry("beta", xb.BetaModel(), lambda rng, n: {"y": rng.beta(3, 5, n)}, groups=10),
]
# fmt: on


def race(entry, work, rows, by=None, bare=False):
    def one_pass():
        return [np.sum(column) if by is None else np.bincount(by, column) for column in rows.values()]

    work, ours = f"{entry.name}: {work}", lambda: entry.ours(rows, by)
    if bare or entry.helper is None:
        return Race(work, "one NumPy pass", ours, one_pass, target=1 / 1.3 if entry.helper else None, rtol=None)
    return Race(work, "conjugate-models", ours, lambda: entry.peer(rows, by), target=2, rtol=1e-7)


def evidence_races(rng):
    """What an update puts off. The peer has no evidence, so the baseline is SciPy's log likelihood of the rows."""
    exposure, tried = rng.uniform(0.5, 2, MANY_ROWS), rng.integers(1, 100_000, MANY_ROWS)
    events, won = rng.poisson(3 * exposure), rng.binomial(tried, 0.3)
    yield Race(
        f"poisson with exposures: the likelihood of {MANY_ROWS:,} rows",
        "SciPy",
        lambda: xb.PoissonModel().update(events, exposure=exposure).log_likelihood(3.0),
        lambda: stats.poisson.logpmf(events, 3 * exposure).sum(),
    )
    yield Race(
        f"binomial of many trials: the likelihood of {MANY_ROWS:,} rows",
        "SciPy",
        lambda: xb.BinomialModel().update(successes=won, trials=tried).log_likelihood(0.3),
        lambda: stats.binom.logpmf(won, tried, 0.3).sum(),
    )


def races():
    rng = np.random.default_rng(6)
    yield from evidence_races(rng)
    for entry in ENTRIES:
        yield race(entry, "10 rows", entry.draw(rng, 10))
        rows = entry.draw(rng, MANY_ROWS)
        yield race(entry, f"{MANY_ROWS:,} rows", rows)
        if entry.helper:
            yield race(entry, f"{MANY_ROWS:,} rows", rows, bare=True)
        by = rng.permutation(entry.groups * ROWS_EACH) % entry.groups
        grouped = race(entry, f"{entry.groups:,} groups", entry.draw(rng, len(by)), by)
        if entry.groups == GROUPS:
            grouped.ten_times = partial(entry.ours, rows, rng.permutation(MANY_ROWS) % (10 * GROUPS))
        yield grouped
