"""Models whose two parameters have separate priors, and directions under priors that are not one von Mises."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

import exactbayes as xb

Y = np.array([1.2, 3.1, 2.2, 4.5, 2.9])


def area(function, lower=-np.inf, upper=np.inf):
    return integrate.quad(function, lower, upper, epsabs=0, epsrel=1e-12)[0]


def squares(mu):
    return np.square(Y - mu).sum()


def test_any_prior_on_a_mean_of_unknown_variance():
    def mean_of(function):
        def height(mu):
            return stats.cauchy.pdf(mu) * squares(mu) ** -2.5

        return area(lambda mu: function(mu) * height(mu)) / area(height)

    post = xb.NormalModel(prior=xb.Cauchy(0, 1)).update(Y)
    assert post.mean() == approx(mean_of(lambda mu: mu), rel=1e-10)
    assert post.marginal("variance").mean() == approx(mean_of(lambda mu: squares(mu) / 3), rel=1e-10)


def test_the_evidence_of_separate_priors_on_mean_and_variance():
    prior = xb.Independent(mu=xb.Normal(0, 2), variance=xb.InverseGamma(3, scale=2))
    expected = area(lambda mu: stats.norm.pdf(mu, 0, 2) * stats.multivariate_t.pdf(Y - mu, None, np.eye(5) * 2 / 3, 6))
    assert xb.NormalModel(prior=prior).update(Y).log_evidence() == approx(math.log(expected), rel=1e-10)


@pytest.mark.parametrize("data", [{"y": Y}, {"mean": 3, "sd": 1, "n": 1e9}])
def test_a_flat_prior_on_the_mean_gives_the_default_answers(data):
    post = xb.NormalModel(prior=xb.Normal.improper(mu=0, sigma=math.inf)).update(**data)
    for part in (lambda x: x.estimate, lambda x: x.marginal("variance"), lambda x: x.predictive()):
        found, expected = part(post), part(post.with_prior(None))
        assert [*found.interval(), found.std()] == approx([*expected.interval(), expected.std()], rel=1e-9)


def test_a_group_of_one_value_stays_improper_and_stops_no_other():
    means = xb.NormalModel(prior=xb.Normal(0, 5)).update([1, 2, 4, 5], by=list("aaab")).mean()
    assert np.isnan(means).tolist() == [False, True]


def test_a_prior_on_the_mean_can_be_overruled():
    model = xb.NormalModel(prior=xb.Normal(0, 1))
    assert "conflict" in model.update(Y + 30).notes[0]
    assert model.robust().update(Y + 30).mean() == approx(Y.mean() + 30, abs=0.1)


def test_a_gamma_rate_from_one_value():
    """One value says nothing of the shape, and rate * y is then Gamma(shape)."""
    expected = area(lambda z: stats.norm.pdf(z) * special.gammainc(math.exp(4 * z), 2 * 0.7), -10, 10)
    assert xb.GammaModel().update([2.0]).marginal("rate").cdf(0.7) == approx(expected, rel=1e-9)


def test_fractions_are_predicted_before_any_data():
    prior = xb.Independent(mean=xb.Beta(2, 3), concentration=xb.Uniform(4, 6))
    expected = integrate.dblquad(
        lambda m, c: 6 * m * (1 - m) ** 2 * special.betainc(m * c, (1 - m) * c, 0.3), 4, 6, 0, 1, epsabs=1e-12
    )[0]
    assert xb.BetaModel(prior=prior).predictive().cdf(0.3) == approx(expected, rel=1e-9)


def test_the_predicted_density_of_a_fraction_is_a_ratio_of_evidences():
    post = xb.BetaModel().update([0.2, 0.3, 0.5, 0.6])
    assert post.predictive().logpdf(0.9) == approx(post.update([0.9]).log_evidence() - post.log_evidence(), rel=1e-9)


@pytest.mark.parametrize("prior", [xb.Mixture([xb.VonMises(0, 3), xb.VonMises(2.5, 3)]), xb.Normal(0, 1)], ids=repr)
def test_a_predicted_angle_has_the_tail_areas_of_its_density(prior):
    angle = xb.VonMisesModel(kappa=2, prior=prior).update([1.0]).predictive()
    lower, upper = angle.support
    assert upper - lower == approx(math.tau)
    assert angle.cdf(2) == approx(integrate.fixed_quad(angle.pdf, lower, 2, n=40)[0], rel=1e-9)
    assert angle.pdf(2 + math.tau) == approx(angle.pdf(2))


def test_a_direction_under_a_mixture_has_the_tail_areas_of_one_turn():
    prior = xb.Mixture([xb.VonMises(0, 1), xb.VonMises(2.5, 1)])
    post = xb.VonMisesModel(kappa=1, prior=prior).update([1.0])
    start, stop = post.estimate.support
    assert stop - start == approx(math.tau)

    def area(end):
        return integrate.quad(lambda mu: np.exp(np.cos(mu - 1)) * np.exp(np.cos([mu, mu - 2.5])).sum(), start, end)[0]

    assert post.prob(below=2) == approx(area(2) / area(stop), rel=1e-9)


@pytest.mark.parametrize(("shape", "mean"), [(0.3, math.nan), (0.5, math.nan), (0.7, 3)])
def test_a_reading_has_a_mean_only_if_its_standard_deviation_has(shape, mean):
    reading = xb.NormalModel(mu=3, prior=xb.Pareto(shape, 1)).predictive()
    assert reading.mean() == approx(mean, nan_ok=True)
