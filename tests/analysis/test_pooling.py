"""Empirical Bayes, against SciPy's likelihoods and against simulation."""

import pickle

import numpy as np
import pytest
from scipy import optimize, stats

import exactbayes as xb

RNG = np.random.default_rng(7)
TRIALS = RNG.integers(1, 60, 80)
SUCCESSES = RNG.binomial(TRIALS, RNG.beta(3, 9, 80))
EXPOSURE = RNG.uniform(0.5, 20, 80)
EVENTS = RNG.poisson(EXPOSURE * RNG.gamma(3, 0.4, 80))
ERRORS = RNG.uniform(0.5, 3, 80)
READINGS = RNG.normal(RNG.normal(5, 2, 80), ERRORS)
LABELS = np.repeat(np.arange(40), 5)
WAITS = RNG.exponential(1 / RNG.gamma(2, 1, 40)[LABELS])
SIGMAS = 1 / np.sqrt(RNG.gamma(3, 1, 40))
VALUES = RNG.normal(RNG.normal(1, 2 * SIGMAS)[LABELS], SIGMAS[LABELS])
COUNTS = np.array([RNG.multinomial(12, shares) for shares in RNG.dirichlet([1, 3, 2], 40)])


def binomial(successes, trials):
    return xb.BinomialModel().update(successes=successes, trials=trials, each_row=True)


def categorical(counts, **settings):
    group, category = np.indices(counts.shape).reshape(2, -1)
    return xb.CategoricalModel(**settings).update(category, by=group, weights=counts.ravel())


def waits_likelihood(shape, rate):
    """Each wait is Lomax, given those before it."""
    waits = WAITS.reshape(40, 5)
    return stats.lomax.logpdf(waits, shape + np.arange(5), scale=rate + waits.cumsum(axis=1) - waits)


def values_likelihood(mu, count, shape, scale):
    return stats.multivariate_t(np.full(5, mu), scale / shape * (np.eye(5) + 1 / count), 2 * shape).logpdf(
        VALUES.reshape(40, 5)
    )


FITS = {
    "binomial": (binomial(SUCCESSES, TRIALS), lambda a, b: stats.betabinom.logpmf(SUCCESSES, TRIALS, a, b)),
    "binomial, large": (
        binomial(SUCCESSES * 999, TRIALS * 1000),
        lambda a, b: stats.betabinom.logpmf(SUCCESSES * 999, TRIALS * 1000, a, b),
    ),
    "poisson": (
        xb.PoissonModel().update(EVENTS, exposure=EXPOSURE, each_row=True),
        lambda shape, rate: stats.nbinom.logpmf(EVENTS, shape, rate / (rate + EXPOSURE)),
    ),
    "exponential": (xb.ExponentialModel().update(WAITS, by=LABELS), waits_likelihood),
    "exponential, on its scale": (xb.ExponentialModel(on_scale=True).update(WAITS, by=LABELS), waits_likelihood),
    "measurement": (
        xb.MeasurementModel().update(READINGS, se=ERRORS, each_row=True),
        lambda mu, sigma: stats.norm.logpdf(READINGS, mu, np.hypot(sigma, ERRORS)),
    ),
    "normal": (xb.NormalModel().update(VALUES, by=LABELS), values_likelihood),
    "categorical": (categorical(COUNTS), lambda *alpha: stats.dirichlet_multinomial.logpmf(COUNTS, alpha, 12)),
}


def parameters(prior):
    return np.hstack([getattr(prior, name) for name in prior.parameters])


@pytest.mark.parametrize("name", FITS)
def test_the_fitted_prior_maximises_the_likelihood(name):
    post, likelihood = FITS[name]
    fitted = xb.empirical_bayes(post)
    ours = parameters(fitted.prior)
    found = optimize.minimize(lambda x: -likelihood(*np.exp(x)).sum(), np.log(ours) + 0.3, jac="3-point", tol=1e-9)
    assert ours == pytest.approx(np.exp(found.x), rel=2e-5)
    assert fitted.weak_hyperprior is None
    assert fitted.method == "empirical Bayes"
    assert fitted.dist == post.with_prior(fitted.prior).dist


def test_equal_errors_give_the_textbook_fit_to_nine_digits_at_any_offset():
    readings = np.round(READINGS * 64) / 64
    for offset in (0, 1e12):
        prior = xb.empirical_bayes(xb.MeasurementModel().update(readings + offset, se=1, each_row=True)).prior
        assert (prior.mu, prior.sigma) == pytest.approx((offset + readings.mean(), (readings.var() - 1) ** 0.5), 1e-10)


def test_many_groups_give_the_fit_of_the_few_that_they_repeat():
    for name, many in {
        "binomial": binomial(np.tile(SUCCESSES, 300), np.tile(TRIALS, 300)),
        "poisson": xb.PoissonModel().update(np.tile(EVENTS, 300), exposure=np.tile(EXPOSURE, 300), each_row=True),
    }.items():
        few = xb.empirical_bayes(FITS[name][0]).prior
        assert parameters(xb.empirical_bayes(many).prior) == pytest.approx(parameters(few), rel=1e-8)


NO_MAXIMUM = {
    "all zeros": binomial([0] * 6, 20),
    "very many zeros": binomial(np.zeros(50_000), 20),
    "all successes": binomial([20] * 6, 20),
    "all or nothing": binomial([0, 9, 0, 9], 9),
    "no spread": binomial([5] * 6, 20),
    "one group": binomial([3], [10]),
    "one flip each": xb.BernoulliModel().update([0, 1, 1, 0, 1], each_row=True),
    "no events": xb.PoissonModel().update([0] * 5, exposure=[1, 2, 3, 4, 5], each_row=True),
    "all censored": xb.ExponentialModel().update([1, 2, 3], event=[0, 0, 0], each_row=True),
    "equal readings": xb.MeasurementModel().update([1] * 5, se=1, each_row=True),
    "one value each": xb.NormalModel().update(READINGS, each_row=True),
    "equal values": xb.NormalModel().update(np.ones(200), by=LABELS),
    "an unseen category": categorical(COUNTS, categories=[0, 1, 2, 3]),
}


@pytest.mark.parametrize("name", NO_MAXIMUM)
def test_with_no_finite_maximum_a_weak_hyperprior_is_used_and_named(name):
    fitted = xb.empirical_bayes(NO_MAXIMUM[name])
    lower, upper = fitted.interval()
    assert np.all(upper - lower > 1e-6)
    assert "weak hyperprior" in fitted.notes[0]


def test_tied_ratings_do_not_make_small_groups_certain():
    rng = np.random.default_rng(0)
    post = xb.NormalModel().update(rng.choice([5, 5, 5, 5, 4, 1], 600), by=rng.integers(0, 200, 600))
    lower, upper = xb.empirical_bayes(post).interval()
    assert np.min(upper - lower) > 0.1


def test_a_group_with_no_data_gets_the_prior_and_does_not_move_it():
    fitted = xb.empirical_bayes(binomial([0, *SUCCESSES], [0, *TRIALS]))
    assert fitted[0].dist == fitted.prior
    assert parameters(fitted.prior) == pytest.approx(parameters(xb.empirical_bayes(FITS["binomial"][0]).prior), 1e-9)


@pytest.mark.parametrize("learn", [xb.empirical_bayes, xb.hierarchical])
def test_the_units_of_exposure_do_not_matter(learn):
    one, other = (
        learn(xb.PoissonModel().update([3, 4, 7, 9], exposure=np.array([1, 2, 3, 4]) * unit, each_row=True))
        for unit in (1, 3e-17)
    )
    assert one.mean() == pytest.approx(other.mean() * 3e-17, rel=1e-9)


def test_intervals_cover_the_truth():
    rng = np.random.default_rng(1)
    truth, trials = rng.beta(4, 30, 20_000), rng.integers(0, 80, 20_000)
    lower, upper = xb.empirical_bayes(binomial(rng.binomial(trials, truth), trials)).interval()
    assert np.mean((lower < truth) & (truth < upper)) == pytest.approx(0.95, abs=0.006)


def test_it_pickles_and_saves(tmp_path):
    fitted = xb.empirical_bayes(FITS["binomial"][0])
    assert pickle.loads(pickle.dumps(fitted)).notes == fitted.notes
    fitted.save(tmp_path / "state.parquet")
    assert xb.load(tmp_path / "state.parquet").dist == fitted.dist


@pytest.mark.parametrize(
    ("post", "words"),
    [
        (xb.BernoulliModel().update([0, 1]), "groups"),
        (binomial([0, 0], [0, 0]), "no group has any data"),
        (xb.UniformModel().update([1, 2], each_row=True), "cannot be learned"),
    ],
)
def test_what_cannot_be_pooled_is_refused(post, words):
    for learn in (xb.empirical_bayes, xb.hierarchical, xb.rank):
        with pytest.raises(xb.ExactBayesError, match=words):
            learn(post)
