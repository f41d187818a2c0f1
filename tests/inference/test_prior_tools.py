"""Stating a prior, weighing it, and making it robust."""

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy import stats

import exactbayes as xb

MIXED = xb.Mixture([xb.Beta(1, 1), xb.Beta(10, 2)], [0.2, 0.8])


def normal(prior):
    return xb.NormalModel(sigma=2, prior=prior)


def ratio_by_definition(density, value, stretch, information, edges):
    """The prior's mean of its curvature over the Fisher information, on the natural scale, by mpmath."""

    def log_density(u):
        return mpmath.log(density(value(u)) * stretch(value(u)))

    def integrand(u):
        return -mpmath.exp(log_density(u)) * mpmath.diff(log_density, u, 2) / information(value(u))

    with mpmath.workdps(30):
        return float(mpmath.quad(integrand, edges, method="gauss-legendre", maxdegree=5))


def test_a_mixture_is_worth_the_published_amounts():
    model = xb.BernoulliModel(prior=MIXED)
    assert model.prior_worth() == approx(8.05152, abs=5e-6)
    assert model.prior_worth("moment") == approx(3.161034, abs=5e-7)


def test_the_ratio_of_a_mixture_of_rates_is_its_definition():
    model = xb.PoissonModel(prior=xb.Mixture([xb.Gamma(3, rate=1), xb.Gamma(8, rate=4)], [0.3, 0.7]))

    def density(x):
        return 0.3 * x**2 * mpmath.exp(-x) / 2 + 0.7 * 4**8 * x**7 * mpmath.exp(-4 * x) / 5040

    expected = ratio_by_definition(density, mpmath.exp, lambda x: x, lambda x: x, [-15, -4, -1, 0, 1, 2, 4])
    assert model.prior_worth() == approx(expected, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "worth"),
    [  # For a mean, the ratio is sigma^2 times the prior's own Fisher information about its location.
        (normal(xb.Cauchy(0, 1)), 4 / 2),
        (normal(xb.StudentT(3, 1e9, 1e-3)), 4 * (4 / 6) / 1e-6),
        (normal(stats.logistic(0, 0.5)), 4 / 3 / 0.25),
        (normal(stats.laplace(0, 0.5)), 4 / 0.25),  # all its curvature is in one kink
        (xb.BernoulliModel(prior=xb.Density(lambda p: 2 * np.log(p) + 4 * np.log1p(-p), 0, 1)), 8),
        (xb.BernoulliModel(prior=xb.Density(lambda p: 0 * p, 0, 1)), 2),
        (xb.BernoulliModel(prior=xb.Mixture([xb.Beta(1, 1), xb.Beta(10, 2)], [0, 1])), 12),
        (xb.BernoulliModel(prior=xb.Truncated(xb.Beta(0.5, 0.5), 0, 1)), 1),
        (xb.PoissonModel(prior=stats.lognorm(0.5)), np.exp(0.125) / 0.25),
        (xb.ExponentialModel(prior=stats.lognorm(0.5)), 1 / 0.25),
        (normal(xb.Cauchy(0, [1, 2])), [2, 0.5]),
    ],
    ids=repr,
)
def test_the_ratio_of_any_prior(model, worth):
    assert model.prior_worth() == approx(worth, rel=1e-9)


@pytest.mark.parametrize(
    ("model", "method", "other"),
    [
        (xb.BernoulliModel(prior=xb.Mixture([xb.Beta(0.5, 0.5), xb.Beta(1, 1)])), "elir", "moment"),
        (xb.BernoulliModel(prior=xb.Uniform(0.1, 0.2)), "elir", "moment"),
        (xb.BernoulliModel(prior=xb.Discrete({0.4: 0.5, 0.5: 0.5})), "elir", "moment"),
        (normal(xb.Cauchy(0, 1)), "moment", "elir"),
    ],
    ids=repr,
)
def test_a_worth_that_does_not_exist_names_the_other_method(model, method, other):
    with pytest.raises(xb.UsageError, match=other):
        model.prior_worth(method)
    assert model.prior_worth(other) > 0


@pytest.mark.parametrize("family", [xb.Beta, xb.Gamma, xb.Normal, xb.InverseGamma])
@pytest.mark.parametrize(
    ("lower", "upper", "level"), [(0.02, 0.08, 0.9), (1e-7, 3e-7, 0.5), (0.001, 0.999, 0.8), (0.3, 0.3001, 0.99)]
)
def test_a_prior_from_an_interval_has_that_interval(family, lower, upper, level):
    frozen = family.from_interval(lower, upper, level=level).to_scipy()
    assert [frozen.cdf(lower), frozen.sf(upper)] == approx([(1 - level) / 2] * 2, rel=1e-7)


@pytest.mark.parametrize(
    "model", [xb.BinomialModel(), xb.GeometricModel(), xb.PoissonModel(), xb.ExponentialModel(), normal(None)], ids=repr
)
def test_a_prior_from_a_mean_has_that_mean_and_worth_or_sd(model):
    stated = model.replace(prior=model.prior_at(0.2, worth=50))
    assert [stated.prior.to_scipy().mean(), stated.prior_worth()] == approx([0.2, 50])
    assert model.prior_at(0.2, sd=0.01).to_scipy().std() == approx(0.01)


def test_robust_adds_a_vague_part():
    assert xb.robust(xb.Beta(10, 2)) == xb.Mixture([xb.Beta(10, 2), xb.Beta(1, 1)], [0.8, 0.2])
    assert xb.BernoulliModel(prior=xb.Beta(10, 2)).robust(0.5).prior == xb.robust("Beta(10, 2)", weight=0.5)
    assert xb.robust(xb.Normal(0, 1), vague=xb.Normal(0, 9)).components[1] == xb.Normal(0, 9)


@pytest.mark.parametrize(
    ("model", "data", "truth"),
    [
        (xb.BinomialModel(prior=xb.Beta(200, 800)), {"successes": 140, "trials": 200}, 0.7),
        (xb.PoissonModel(prior=xb.Gamma(500, rate=1e7)), {"y": 500, "exposure": 1e4}, 0.05),
        (normal(xb.Normal(1e9, 0.01)), {"mean": 1e9 + 5000, "n": 16}, 1e9 + 5000),
        (xb.NormalModel(prior=xb.NormalInverseGamma(0, 100, 50, 50)), {"mean": 30, "sd": 1, "n": 20}, 30),
    ],
    ids=repr,
)
def test_data_overrule_a_robust_prior_in_any_units(model, data, truth):
    stubborn, robust = model.update(**data), model.robust().update(**data)
    assert "robust" in stubborn.notes[0]
    assert not stubborn.interval()[0] < truth < stubborn.interval()[1]
    assert robust.mean() == approx(truth, abs=robust.std() / 2)


def test_an_improper_prior_cannot_be_made_robust():
    with pytest.raises(xb.UsageError, match="improper"):
        xb.PoissonModel().robust()
