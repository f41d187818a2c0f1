"""Every family against SciPy where SciPy is right, and against mpmath where it is not."""

import math
import pickle

import mpmath as mp
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy import optimize, stats

import exactbayes as xb
from exactbayes.distributions.spelling import parse

PAIRS = [
    (xb.Beta(2.5, 7), stats.beta(2.5, 7)),
    (xb.Gamma(3, rate=4), stats.gamma(3, scale=0.25)),
    (xb.InverseGamma(5, scale=2), stats.invgamma(5, scale=2)),
    (xb.Normal(-1, 3), stats.norm(-1, 3)),
    (xb.StudentT(4.5, 2, 0.5), stats.t(4.5, 2, 0.5)),
    (xb.Cauchy(1, 2), stats.cauchy(1, 2)),
    (xb.Uniform(-2, 5), stats.uniform(-2, 7)),
    (xb.Binomial(40, 0.3), stats.binom(40, 0.3)),
    (xb.Poisson(6.5), stats.poisson(6.5)),
    (xb.BetaBinomial(30, 2, 5), stats.betabinom(30, 2, 5)),
    (xb.NegativeBinomial(3.5, rate=0.25), stats.nbinom(3.5, 0.2)),
    (xb.Truncated(xb.Normal(1, 2), 0, 5), stats.truncnorm(-0.5, 2, 1, 2)),
    (xb.Truncated(xb.Cauchy(0, 1), lower=0), stats.halfcauchy()),
    (xb.Density(lambda x: -3 * np.log1p(x * x / 5)), stats.t(5)),
    (xb.Density(lambda x: -np.log(x * (1 - x)) / 2, 0, 1), stats.arcsine()),
    (xb.Mixture([xb.Normal(0, 1), xb.Normal(0, 1), xb.Cauchy(0, 1)], [1, 3, 0]), stats.norm()),
]
each_pair = pytest.mark.parametrize(("ours", "scipys"), PAIRS, ids=[repr(ours) for ours, _ in PAIRS])
LEVELS = np.array([1e-6, 0.01, 0.3, 0.5, 0.9, 0.9999])


@each_pair
def test_functions_match_scipy(ours, scipys):
    x = np.r_[scipys.ppf(LEVELS[1:]), -1e3, 1.5]
    for name in ("cdf", "sf", "logcdf", "logsf", *(("pmf", "logpmf") if ours.is_whole else ("pdf", "logpdf"))):
        assert getattr(ours, name)(x) == approx(getattr(scipys, name)(x), rel=1e-9, abs=1e-11), name
    assert ours.ppf(LEVELS) == approx(scipys.ppf(LEVELS), rel=1e-9, abs=1e-12)
    assert ours.isf(LEVELS) == approx(scipys.isf(LEVELS), rel=1e-9, abs=1e-12)
    assert (ours.mean(), ours.var()) == approx((scipys.mean(), scipys.var()), rel=1e-10, abs=1e-12, nan_ok=True)


@each_pair
def test_scalars_give_floats_and_the_edges_hold(ours, scipys):
    answers = [ours.cdf(1), ours.logsf(1), ours.ppf(0.2), ours.std(), ours.mode(), ours.sample(rng=0), *ours.interval()]
    assert {type(answer) for answer in answers} == {float}
    assert ours.cdf([-math.inf, math.inf, math.nan]) == approx([0, 1, math.nan], nan_ok=True)
    assert ours.ppf([0, 1]).tolist() == list(scipys.support())


@each_pair
def test_samples_follow_the_distribution(ours, scipys):
    draws, x = ours.sample(4_000, rng=0), scipys.ppf([0.1, 0.5, 0.9])
    assert np.mean(draws[:, None] <= x, axis=0) == approx(scipys.cdf(x), abs=0.03)
    assert np.array_equal(draws, ours.sample(4_000, rng=0))


@each_pair
def test_the_hdi_is_the_shortest_interval(ours, scipys):
    lower, upper = ours.hdi(0.8)
    below = scipys.cdf(lower - ours.is_whole)
    assert scipys.cdf(upper) - below >= 0.8 - 1e-9
    starts = np.linspace(1e-9, 0.2 - 1e-9, 101)
    assert upper - lower <= np.min(scipys.ppf(starts + 0.8) - scipys.ppf(starts)) * (1 + 1e-8)


@pytest.mark.parametrize(("ours", "scipys"), [PAIRS[at] for at in (0, 1, 2, 7, 8, 9, 10, 11, 13)])
def test_the_mode_is_the_highest_point(ours, scipys):
    if ours.is_whole:
        assert scipys.pmf(ours.mode()) == approx(scipys.pmf(np.arange(100)).max())
    else:
        top = optimize.minimize_scalar(
            lambda x: -scipys.logpdf(x), bounds=scipys.interval(0.98), options={"xatol": 1e-9}
        )
        assert ours.mode() == approx(top.x, abs=1e-6)


@pytest.mark.parametrize("ours", [ours for ours, _ in PAIRS if not isinstance(ours, xb.Density)], ids=repr)
def test_spelling_and_pickling_lose_nothing(ours):
    assert parse(repr(ours)) == pickle.loads(pickle.dumps(ours)) == ours
    with pytest.raises(AttributeError):
        ours.a = 1


def test_parameters_broadcast():
    dist = xb.Beta([[1], [2]], [3, 4, 5])
    assert dist.cdf(0.3) == approx(stats.beta([[1], [2]], [3, 4, 5]).cdf(0.3))
    assert dist.sample(7, rng=0).shape == (7, 2, 3)
    assert dist.hdi()[1][1, 2] == approx(dist[1, 2].hdi()[1])


@pytest.mark.parametrize("level", [0.5, 0.95, 0.999999])
@pytest.mark.parametrize("family", [xb.Beta, lambda a, b: xb.Gamma(a, rate=b), lambda a, b: xb.StudentT(a + 1, 0, b)])
def test_many_intervals_equal_single_quantiles(family, level):
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-0.7, 7, (2, 3_000))
    repeated = rng.integers(0, 3_000, 30_000)
    dist, tail = family(a, b), (1 - level) / 2
    want = np.array([dist.ppf(tail), dist.isf(tail)])
    assert np.all(np.abs(dist.interval(level) - want) <= 3e-10 * (want[1] - want[0]) + 1e-15 * want)
    assert np.allclose(dist[repeated].interval(level), want[:, repeated], rtol=1e-9, atol=0)


@mp.workdps(40)
def test_the_regions_where_scipy_is_wrong():
    assert xb.Beta(1000, 1e9).interval() == approx((0.939e-6, 1.063e-6), rel=1e-3)
    assert xb.Beta(500001, 9500001).std() == approx(math.sqrt(0.05 * 0.95 / 1e7), rel=1e-5)
    assert xb.Beta(6, 1e9).cdf(6e-9) == approx(float(mp.betainc(6, 1e9, 0, 6e-9, regularized=True)), rel=1e-11)
    assert xb.Normal(0, 1).logsf(100) == approx(float(mp.log(mp.ncdf(-100))), rel=1e-13)
    assert xb.Poisson(3).logsf(500) == approx(float(mp.log(mp.gammainc(501, 0, 3, regularized=True))), rel=1e-12)
    for df, p in ((3, 1e-200), (0.5, 1e-20), (200, 1e-300), (1, 1e-250)):
        t = mp.mpf(xb.StudentT(df).ppf(p))
        assert float(mp.betainc(df / 2, 0.5, 0, df / (df + t * t), regularized=True) / 2 / p) == approx(1, rel=1e-9)


@mp.workdps(30)
def test_a_long_beta_binomials_tails_equal_the_sum():
    masses = [mp.binomial(3_000, k) * mp.beta(k + 20, 3_005 - k) / mp.beta(20, 5) for k in range(3_001)]
    dist, counts = xb.BetaBinomial(3_000, 20, 5), [0, 900, 2_400, 2_990]
    assert dist.cdf(counts) == approx([float(mp.fsum(masses[: k + 1])) for k in counts], rel=1e-11, abs=0)
    assert dist.sf(counts) == approx([float(mp.fsum(masses[k + 1 :])) for k in counts], rel=1e-11, abs=0)


def test_a_moment_that_does_not_exist_is_no_number():
    assert math.isnan(xb.Cauchy(0, 1).mean())
    assert math.isnan(xb.Density(lambda x: -np.log1p(x * x)).mean())
    assert xb.StudentT(2).var() == xb.InverseGamma(1, scale=1).mean() == math.inf


@pytest.mark.parametrize(
    ("family", "lower", "upper", "level"),
    [
        (xb.Beta, 0.02, 0.08, 0.9),
        (xb.Beta, 1e-9, 0.9, 0.5),
        (xb.Beta, 0.99990, 0.99991, 0.99),
        (xb.Gamma, 2, 5, 0.9),
        (xb.Gamma, 1e-6, 1e3, 0.8),
        (xb.Normal, -1, 4, 0.95),
    ],
)
def test_a_prior_from_a_statement(family, lower, upper, level):
    tails = family.from_interval(lower, upper, level=level).to_scipy().cdf([lower, upper])
    assert tails == approx([(1 - level) / 2, (1 + level) / 2], rel=1e-9)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: xb.Beta(0, 1), "a is 0"),
        (lambda: xb.Beta([1, 2], [1, 2, 3]), "unequal"),
        (lambda: xb.Gamma(1, rate=[1, -2]), "rate is -2"),
        (lambda: xb.Normal(math.nan, 1), "mu is nan"),
        (lambda: xb.Normal("0", 1), "mu is '0'"),
        (lambda: xb.Uniform(2, 1), "above lower"),
        (lambda: xb.Beta(1, 1).ppf(2), "p is 2"),
        (lambda: xb.Beta.from_mean(0.5, sd=0.6), "sd is 0.6"),
        (lambda: xb.Mixture([xb.Beta(1, 1)], [0]), "sum of the weights"),
        (lambda: xb.Truncated(xb.Beta(1, 1), 2, 3), "no mass"),
        (lambda: xb.Poisson(1).pdf(1), "pmf"),
    ],
)
def test_bad_arguments_are_named(call, words):
    with pytest.raises(ValueError, match=words):
        call()


@pytest.mark.parametrize(
    "text",
    [
        "__import__('os')",
        "Beta(1, 1).mean()",
        "Beta.__class__(1)",
        "Beta(2**9**9, 1)",
        "Beta(1",
        "[" * 500,
        "Beta(1)",
        "3",
    ],
)
def test_a_spelling_is_never_evaluated(text):
    with pytest.raises(xb.UsageError):
        parse(text)


WORDS = ["Beta(", "Gamma(", "Mixture([", "Discrete({", "Truncated(", "Dirichlet(", "Normal.improper(", "rate=", "mu="]
MARKS = [")", "]", "}", ",", ":", "-", "[", "%", "1", "0.5", "1e999", "inf", "None", "Beta(1,2)", "\0", "'", "**"]


@settings(derandomize=True, max_examples=500, deadline=None)
@given(st.one_of(st.text(), st.lists(st.sampled_from(WORDS + MARKS), max_size=9).map("".join)))
def test_any_text_is_a_prior_or_a_usage_error(text):
    try:
        law = parse(text)
    except xb.UsageError:
        return
    assert parse(repr(law)) == law


@pytest.mark.parametrize(("a", "b"), [(0.5, 0.5), (0.3, 0.6), (0.9, 0.2)])
def test_the_shortest_interval_of_a_u_shape_holds_one_end(a, b):
    lower, upper = xb.Beta(a, b).hdi(0.9)
    assert upper - lower == pytest.approx(min(stats.beta.ppf(0.9, a, b), 1 - stats.beta.ppf(0.1, a, b)), rel=1e-9)
    assert lower == 0 or upper == 1


def test_a_mixture_with_an_infinite_mean_has_an_infinite_sd():
    assert xb.Mixture([xb.Pareto(0.5, 1), xb.Normal(0, 1)], [1, 1]).std() == np.inf
