"""The ideas that the library stands on, each against a value worked by hand or by brute force."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import exactbayes as xb

FLIPS = [1, 1, 0, 1, 1, 1, 0, 1, 0, 1]
COIN = xb.BernoulliModel()
READINGS = [12.1, 9.8, 11.4, 13.0]


def test_a_uniform_prior_is_worth_one_success_and_one_failure():
    assert COIN.prior == xb.BernoulliModel(prior=xb.Uniform(0, 1)).prior == xb.Beta(1, 1)
    assert COIN.prior_worth() == 2
    post = COIN.update(FLIPS)
    assert post.dist == xb.Beta(8, 4)
    assert math.exp(post.log_evidence()) == approx(1 / 1320, rel=1e-13)
    assert post.prob(above=0.5) == approx(0.88671875, rel=1e-14)


def test_flips_are_independent_only_given_the_rate():
    one, two = COIN.update([1]), COIN.update([1, 1])
    assert two.log_likelihood(0.3) == approx(2 * one.log_likelihood(0.3)) == approx(math.log(0.09))
    assert COIN.predictive().pmf(1) == approx(1 / 2)
    assert one.predictive().pmf(1) == approx(2 / 3)


def test_the_posterior_is_the_next_prior():
    first = COIN.update(FLIPS)
    both = first.update(FLIPS)
    assert both.dist == COIN.update(sorted(FLIPS * 2)).dist == xb.Beta(15, 7)
    assert first.dist == xb.Beta(8, 4)
    new_given_old = xb.BernoulliModel(prior=first.dist).update(FLIPS)
    assert both.log_evidence() == approx(first.log_evidence() + new_given_old.log_evidence())


def test_a_normal_mean_with_known_sigma():
    post = xb.NormalModel(sigma=2, prior=xb.Normal(10, 3)).update(READINGS)
    assert (post.mean(), post.std()) == approx((11.4175, 0.9486832981), rel=1e-10)
    assert post.prob(above=11) == approx(0.6700617351, rel=1e-10)
    assert post.log_evidence() == approx(-8.4096041516, rel=1e-10)


def test_the_sample_mean_is_sufficient():
    model = xb.NormalModel(sigma=2, prior=xb.Normal(10, 3))
    summed = model.update(mean=np.mean(READINGS), n=4)
    assert summed.interval() == approx(model.update(READINGS).interval(), rel=1e-14)
    assert summed.log_evidence() == approx(stats.norm(10, math.hypot(3, 1)).logpdf(np.mean(READINGS)))


@pytest.mark.parametrize("spread", [{"sd": np.std(READINGS, ddof=1)}, {"variance": np.var(READINGS, ddof=1)}])
def test_with_sigma_unknown_the_interval_is_students(spread):
    classical = stats.ttest_1samp(READINGS, 0).confidence_interval()
    assert xb.NormalModel().update(READINGS).interval() == approx(classical, rel=1e-12)
    assert xb.NormalModel().update(mean=np.mean(READINGS), n=4, **spread).interval() == approx(classical, rel=1e-12)


def test_a_linear_combination_of_normals_is_normal():
    total = xb.linear_combination([xb.Normal(1, 2), xb.Normal(-3, 0.5)], [2, -4])
    rng = np.random.default_rng(0)
    draws = 2 * rng.normal(1, 2, 20_000) - 4 * rng.normal(-3, 0.5, 20_000)
    assert (total.mu, total.sigma) == approx((14, math.sqrt(20)))
    assert stats.kstest(draws, total.cdf).pvalue > 0.01


@pytest.mark.parametrize("prior", [xb.Normal(-5, 1), xb.Cauchy(0, 1)])
def test_the_prior_washes_out(prior):
    posts = {n: xb.NormalModel(sigma=2, prior=prior).update(mean=3, n=n) for n in (10, 1e3, 1e6, 1e9)}
    gaps = [abs(post.mean() - 3) / (2 / math.sqrt(n)) for n, post in posts.items()]
    assert gaps == sorted(gaps, reverse=True)
    assert gaps[-1] < 1e-3
    assert posts[1e9].std() == approx(2 / math.sqrt(1e9), rel=1e-8)


def test_nists_numacc4_keeps_its_certified_mean_and_sd():
    post = xb.NormalModel().update([10000000.2] + [10000000.1, 10000000.3] * 500)
    assert post.mean() == approx(10000000.2, rel=1e-15)
    assert post.marginal("mu").scale * math.sqrt(1001) == approx(0.1, rel=1e-8)


def test_a_bayes_factor_weighs_priors_and_groupings():
    fair = xb.BernoulliModel(prior=xb.Discrete({0.5: 1})).update(FLIPS)
    assert xb.log_bayes_factor(COIN.update(FLIPS), fair) == approx(math.log(1024 / 1320))
    apart = COIN.update([1, 1, 0, 0], by=list("aabb"))
    assert xb.log_bayes_factor(apart, COIN.update([1, 1, 0, 0])) == approx(math.log(30 / 9))
    with pytest.raises(ValueError, match="same data"):
        xb.log_bayes_factor(fair, COIN.update([1]))
