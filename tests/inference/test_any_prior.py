"""Priors that are not conjugate, against mpmath and closed forms."""

import math

import mpmath as mp
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import exactbayes as xb

CAUCHY = xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1))


def disguised(dist):
    """The same prior as a bare function, which only quadrature can use."""
    return xb.Density(dist.to_scipy().logpdf, *dist.support)


def assert_matches(post, density, cuts):
    """The posterior against an unnormalised density that mpmath integrates between the cuts."""
    area = mp.quad(density, cuts)
    mean = mp.quad(lambda x: x * density(x), cuts) / area
    sd = mp.sqrt(mp.quad(lambda x: (x - mean) ** 2 * density(x), cuts) / area)
    assert post.mean() == approx(float(mean), abs=1e-10 * float(sd))
    assert post.std() == approx(float(sd), rel=1e-10)
    lower, upper = post.interval(0.9)
    inside = mp.quad(density, [lower, *(cut for cut in cuts if lower < cut < upper), upper]) / area
    assert float(inside) == approx(0.9, abs=1e-10)


def test_a_cauchy_prior():
    post = CAUCHY.update([3.0])
    assert post.method == "quadrature"
    assert (post.mean(), post.prob(above=0)) == approx((2.285139429055, 0.9910776100154), rel=1e-12)
    assert CAUCHY.update([50.0]).mean() == approx(49.95996794872, rel=1e-12)
    assert math.exp(post.log_evidence()) == approx(special.voigt_profile(3, 1, 1), rel=1e-12)
    assert CAUCHY.predictive().pdf([0, 3, 40]) == approx(special.voigt_profile([0, 3, 40], 1, 1), rel=1e-11)


def test_groups_equal_a_loop():
    means = np.random.default_rng(0).normal(0, 20, 600)
    post = CAUCHY.update(means, each_row=True)
    assert np.exp(post.log_evidence()) == approx(special.voigt_profile(means, 1, 1), rel=1e-11)
    answers = np.array([post.mean(), post.std(), *post.interval(), post.prob(below=-1)])
    for row in (0, 255, 256, 599):
        one = CAUCHY.update(means[row])
        assert answers[:, row] == approx([one.mean(), one.std(), *one.interval(), one.prob(below=-1)], rel=1e-10)


def test_two_modes():
    post = xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1e-3)).update([4.2])
    cuts = [-10, -1, -0.03, -1e-3, 0, 1e-3, 0.03, 1, 4, 15]
    assert_matches(post, lambda x: mp.npdf(x, 4.2, 1) / (x * x + 1e-6), cuts)
    lower, upper = post.hdi(0.3)
    assert abs(post.mode()) < 1e-5
    assert lower < 0 < upper < 0.01


def test_kinks_and_jumps():
    def logpdf(x):
        return -abs(x - 1) + (math.log(3) if x > 2 else 0)

    for breaks in ([1, 2], []):
        post = xb.NormalModel(sigma=2, prior=xb.Density(logpdf, breaks=breaks)).update([3.0])
        assert_matches(post, lambda x: mp.exp(logpdf(x)) * mp.npdf(x, 3, 2), [-30, -5, 1, 2, 8, 30])


def test_a_frozen_scipy_prior():
    post = xb.PoissonModel(prior=stats.lognorm(0.5, scale=4)).update([2, 7])
    assert_matches(post, lambda x: x**8 * mp.exp(-2 * x - 2 * mp.log(x / 4) ** 2), [0, 2, 5, 10, 40])


@pytest.mark.parametrize(
    ("model", "data"),
    [
        (xb.BinomialModel(xb.Beta(0.5, 0.5)), {"successes": 10, "trials": 10}),
        (xb.BinomialModel(xb.Beta(0.01, 3)), {"successes": 0, "trials": 50}),
        (xb.BinomialModel(xb.Beta(2, 30)), {"successes": 190_000_000, "trials": 10**9}),
        (xb.BinomialModel(xb.Beta(3e4, 7e4)), {"successes": 90_000, "trials": 100_000}),
        (xb.PoissonModel(xb.Gamma(0.3, rate=2)), {"y": 0, "exposure": 1e6}),
        (xb.PoissonModel(xb.Gamma(5, rate=1e-3)), {"y": 10**9, "exposure": 1e5}),
        (xb.NormalModel(1, xb.Normal(0, 1e-2)), {"mean": 50, "n": 10_000}),
        (xb.NormalModel(7, xb.Normal(2, 4e-5)), {"mean": -2.5, "n": 10**8}),
        (xb.NormalModel(1, xb.Normal(7, 1e-5)), {"mean": 9, "n": 3}),
    ],
)
@pytest.mark.parametrize("disguise", [disguised, xb.Truncated])
def test_quadrature_equals_the_closed_form(model, data, disguise):
    exact, found = model.update(**data), model.replace(prior=disguise(model.prior)).update(**data)
    assert found.method == "quadrature"
    for answer in ("mean", "median", "interval", "hdi"):
        assert getattr(found, answer)() == approx(getattr(exact, answer)(), rel=1e-14, abs=1e-9 * exact.std())
    assert found.std() == approx(exact.std(), rel=1e-9)
    assert found.log_evidence() == approx(exact.log_evidence(), rel=1e-9, abs=1e-9)


@pytest.mark.parametrize(
    ("model", "data", "conditions", "values"),
    [
        (xb.BernoulliModel(xb.Beta(2, 3)), [1, 0, 1], {}, [0, 1]),
        (xb.BernoulliModel(xb.Beta(2, 3)), [1, 0, 1], {"trials": 100_000}, [0, 30_000, 99_000]),
        (xb.PoissonModel(xb.Gamma(2, rate=1)), [3, 5], {"exposure": 10}, [0, 33, 200]),
        (xb.NormalModel(2, xb.Normal(-3, 5)), [1.0], {}, [-30, 0.5, 4]),
    ],
)
def test_the_predictive_equals_the_closed_form(model, data, conditions, values):
    exact = model.update(data).predictive(**conditions)
    found = model.replace(prior=xb.Truncated(model.prior)).update(data).predictive(**conditions)
    for answer in ("cdf", "sf", "pmf" if exact.is_whole else "pdf"):
        assert getattr(found, answer)(values) == approx(getattr(exact, answer)(values), rel=1e-9, abs=1e-300)
    assert (found.mean(), found.var(), *found.interval()) == approx(
        (exact.mean(), exact.var(), *exact.interval()), rel=1e-9
    )
    assert found.sample(20_000, rng=0).mean() == approx(exact.mean(), abs=0.03 * exact.std())


def test_a_truncated_prior_that_excludes_the_truth_never_washes_out():
    for n in (1e2, 1e5, 1e9):
        post = xb.NormalModel(sigma=1, prior=xb.Truncated(xb.Normal(0, 1), -1, 1)).update(mean=5, n=n)
        assert post.prob(above=1) == 0
        assert post.std() == approx(1 / (4 * n - 1), rel=3 / n + 1e-9)  # nearly exponential, piled on the cut
        assert post.mean() == approx(1 - post.std(), abs=2 / n**2 + 1e-15)


def test_a_quadrature_posterior_is_the_next_prior():
    first = CAUCHY.update([3.0])
    chained, batch = xb.NormalModel(sigma=1, prior=first.dist).update([1.5]), first.update([1.5])
    assert chained.interval() == approx(batch.interval(), rel=1e-11)
    assert first.log_evidence() + chained.log_evidence() == approx(batch.log_evidence(), rel=1e-12)
    assert stats.kstest(batch.sample(5_000, rng=1), batch.dist.cdf).pvalue > 0.01


def test_an_improper_density_may_give_a_proper_posterior_but_no_evidence():
    post = xb.NormalModel(sigma=2, prior=xb.Density(lambda x: 0.0)).update(mean=1e6, n=4)
    assert (post.mean(), post.std()) == approx((1e6, 1), rel=1e-10)
    with pytest.raises(ValueError, match="proper"):
        post.log_evidence()


def test_an_improper_posterior_raises_alone_and_is_blank_among_groups():
    haldane = xb.BinomialModel(prior=xb.Density(lambda p: -np.log(p) - np.log1p(-p), 0, 1))
    with pytest.raises(ValueError, match="improper"):
        haldane.update(successes=0, trials=5).mean()
    post = haldane.update(successes=[0, 2, 5], trials=5, each_row=True)
    assert post.mean() == approx([math.nan, 0.4, math.nan], nan_ok=True)


def test_a_density_too_rough_to_integrate_raises():
    rough = xb.Density(lambda x: -x * x + 1e-3 * np.sin(1e7 * x))
    with pytest.raises(ValueError, match="converge"):
        rough.mean()


def test_a_mixture_reweights_by_evidence():
    prior = xb.Mixture([xb.Beta(1, 1), xb.Beta(10, 2), xb.Beta(5, 5)], [0.2, 0.8, 0])
    post = xb.BinomialModel(prior).update(successes=3, trials=10)
    joint = prior.weights * stats.betabinom.pmf(3, 10, [1, 10, 5], [1, 2, 5])
    assert post.dist.weights == approx(joint / joint.sum())
    assert post.log_evidence() == approx(math.log(joint.sum()))
    assert post.dist.ppf([0, 1]).tolist() == [0, 1]
    assert_matches(post, lambda p: p**3 * (1 - p) ** 7 * (0.2 + 88 * p**9 * (1 - p)), [0, 0.5, 1])


def test_a_weight_that_underflowed_recovers():
    model = xb.BinomialModel(xb.Discrete({0.2: 0.5, 0.8: 0.5}))
    lopsided = model.update(successes=5_000, trials=5_000).dist
    assert lopsided.pmf(0.2) == 0
    assert xb.BinomialModel(lopsided).update(successes=0, trials=5_000).dist.pmf(0.2) == approx(0.5)


def test_named_hypotheses_and_a_point_null():
    coins = xb.BinomialModel(xb.Discrete({0.5: 0.9, 0.51: 0.1})).update(successes=5_100, trials=10_000)
    factor = stats.binom.pmf(5_100, 10_000, 0.51) / stats.binom.pmf(5_100, 10_000, 0.5)
    assert coins.prob(above=0.5) == approx(factor / (9 + factor))
    assert coins.hypotheses()["bayes_factor"] == approx([1 / factor, factor])

    post = xb.BinomialModel(xb.Mixture([xb.Discrete({0.5: 1}), xb.Beta(1, 1)])).update(successes=60, trials=100)
    factor = stats.binom.pmf(60, 100, 0.5) * 101
    assert post.dist.pmf(0.5) == approx(factor / (1 + factor))
    assert post.prob(below=0.5) + post.dist.pmf(0.5) + post.prob(above=0.5) == approx(1)
    assert post.median() == 0.5


def test_data_that_no_hypothesis_allows_is_an_error():
    with pytest.raises(ValueError, match="impossible"):
        xb.BernoulliModel(xb.Discrete({0.0: 0.5, 1.0: 0.5})).update([0, 1]).mean()


@pytest.mark.parametrize(
    "model",
    [
        xb.GeometricModel(xb.Beta(3, 2)),
        xb.GeometricModel(xb.Beta(2.05, 2)),
        xb.GeometricModel(xb.Beta(1, 2)),
        xb.WeibullModel(0.3, xb.Gamma(8, rate=1)),
        xb.ExponentialModel(xb.Gamma(1.5, rate=10)),
        xb.ExponentialModel(xb.Gamma(1.02, rate=10)),
    ],
    ids=repr,
)
def test_predicted_moments_where_the_data_soar_at_an_end_of_the_range(model):
    exact, found = model.predictive(), model.replace(prior=xb.Truncated(model.prior)).predictive()
    assert [found.mean(), found.var()] == pytest.approx([exact.mean(), exact.var()], rel=1e-9)


def test_a_part_or_a_group_that_the_data_rule_out_stops_no_other():
    mixed = xb.UniformModel(xb.Mixture([xb.Uniform(0, 1), xb.Uniform(0, 5)])).update([2.0])
    area = np.log(5 / 2)  # under 1 / bound, from 2 to 5
    assert [mixed.mean(), mixed.log_evidence()] == pytest.approx([3 / area, np.log(area / 10)], rel=1e-9)
    assert mixed.predictive().pdf([4, 6]) == pytest.approx([(1 / 4 - 1 / 5) / area, 0], rel=1e-9)
    grouped = xb.UniformModel(xb.Uniform(0, 5)).update([2.0, 6.0], each_row=True)
    assert grouped.mean() == pytest.approx([3 / area, np.nan], rel=1e-9, nan_ok=True)


def test_a_predictive_that_only_falls_has_its_shortest_interval_from_zero():
    waits = xb.ExponentialModel(prior=xb.LogNormal(0, 1), on_scale=True).update([1, 2, 3]).predictive()
    bounded = xb.UniformModel(prior=xb.Uniform(0, 100)).update([19, 40, 42, 60]).predictive()
    for dist in (waits, bounded):
        assert dist.hdi() == pytest.approx((0, dist.ppf(0.95)), rel=1e-9, abs=1e-10)


@pytest.mark.parametrize("on_scale", [True, False])
def test_a_predictive_is_right_far_below_the_data(on_scale):
    post = xb.ExponentialModel(prior=xb.LogNormal(0, 1), on_scale=on_scale).update([1, 2, 3])
    height = post.predictive().pdf(1e-15)
    for x in (1e-40, 1e-60, 1e-100):
        assert (post.predictive().pdf(x), post.predictive().cdf(x) / x) == pytest.approx((height, height), rel=1e-9)
