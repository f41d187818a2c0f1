"""Published values, brute force and 50-digit arithmetic, for what the shared laws do not reach."""

import math

import mpmath
import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

import exactbayes as xb
from exactbayes.distributions.spelling import parse

RNG = np.random.default_rng(6)
SIZES, FRACTIONS, ANGLES = RNG.gamma(3, 0.5, 12), RNG.beta(3, 5, 12), RNG.vonmises(3.0, 3, 12)
BILLION_AND_A_BIT = 1e9 + np.array([0.0, 1.0, 0.25, 2.0, 0.5])


def digits(expected, rel=1e-9):
    return approx(float(expected), rel=rel, abs=0)


@pytest.fixture(autouse=True)
def fifty_digits():
    with mpmath.workdps(50):
        yield


def test_the_leukaemia_trial_with_censoring():
    """Weeks in remission on 6-MP, from Freireich and others (1963) as given by Gehan (1965)."""
    relapses, censored = [6, 6, 6, 7, 10, 13, 16, 22, 23], [6, 9, 10, 11, 17, 19, 20, 25, 32, 32, 34, 35]
    post = xb.ExponentialModel().update(relapses + censored, event=[1] * 9 + [0] * 12)
    assert (post.dist, post.n) == (xb.Gamma(9, rate=359), 21)


def test_predictives_keep_one_rate_and_their_arguments_in_order():
    assert xb.ExponentialModel(prior=xb.Gamma(3, rate=10)).predictive().mean() == 5
    assert xb.PoissonModel(prior=xb.Gamma(2, rate=1)).predictive(exposure=10).var() == digits(220)


def test_an_inverse_gamma_prior_is_on_the_scale_unless_told_otherwise():
    prior = xb.InverseGamma(3, scale=10)
    assert xb.ExponentialModel(prior=prior).update([1, 2]).dist == xb.InverseGamma(5, scale=13)
    assert xb.ExponentialModel(prior=prior, on_scale=False).update([1, 2]).model.parameters == ("rate",)
    assert xb.WeibullModel(2, on_scale=True).update([3, 4]).dist.scale == digits(25)


@pytest.mark.parametrize(
    ("model", "y", "density"),
    [
        (xb.ExponentialModel(prior=xb.Gamma(3, rate=10)), 0, 0.3),
        (xb.ParetoModel(2, prior=xb.Gamma(3, rate=10)), 2, 0.15),
        (xb.NormalModel(mu=1, prior=xb.InverseGamma(2, scale=2)), 1, stats.t(4).pdf(0)),
        (xb.UniformModel(prior=xb.Pareto(3, 2)), 0, 0.375),
        (xb.UniformModel(prior=xb.Pareto(3, 2)), 2, 0.375),
    ],
)
def test_a_value_at_the_edge_has_its_evidence(model, y, density):
    assert math.exp(model.update([y]).log_evidence()) == digits(density)
    assert model.predictive().pdf(y) == digits(density)


@pytest.mark.parametrize(
    "prior", [xb.BetaBinomial(30, 2, 3), xb.Binomial(30, 0.4), xb.Discrete({2: 0.5, 10: 0.2, 20: 0.3})], ids=repr
)
def test_successive_draws_by_enumeration(prior):
    post = xb.HypergeometricModel(30, prior=prior).update(successes=[3, 1], trials=[8, 5])
    totals = np.arange(4, 22)
    joint = prior.pmf(totals) * stats.hypergeom.pmf(3, 30, totals, 8) * stats.hypergeom.pmf(1, 22, totals - 3, 5)
    shares = joint / joint.sum()
    assert post.log_evidence() == digits(math.log(joint.sum()))
    assert post.dist.pmf(totals) == approx(shares, rel=1e-9)
    assert post.predictive(trials=6).cdf(2) == digits(shares @ stats.hypergeom.cdf(2, 17, totals - 4, 6))


def test_a_census_leaves_no_doubt_and_nothing_to_draw():
    post = xb.HypergeometricModel(10).update(successes=[3, 1], trials=[6, 4])
    assert (post.mean(), post.std(), post.interval()) == (4, 0, (4, 4))
    assert post.log_likelihood(4.5) == -math.inf
    assert xb.HypergeometricModel(30).update(successes=3, trials=8).notes == []
    with pytest.raises(xb.UsageError, match="0 that are left"):
        post.predictive(trials=1)
    with pytest.raises(xb.DataError, match="draw 11 in all"):
        post.update(successes=0, trials=1).mean()


def test_values_at_a_billion_keep_their_differences():
    logs = [mpmath.log(mpmath.mpf(y) / 10**9) for y in BILLION_AND_A_BIT]
    squares = sum((x - sum(logs) / 5) ** 2 for x in logs)
    assert xb.ParetoModel(1e9).update(BILLION_AND_A_BIT).mean() == digits(5 / sum(logs))
    assert xb.LogNormalModel().update(BILLION_AND_A_BIT).dist.scale == digits(squares / 2)
    assert xb.NormalModel(mu=1e9).update(BILLION_AND_A_BIT).dist.scale == digits(5.3125 / 2)
    with pytest.raises(xb.AccuracyError, match="normal model"):
        xb.GammaModel().update(BILLION_AND_A_BIT).mean()


def test_a_known_mean_takes_a_summary_as_it_takes_rows():
    model = xb.NormalModel(mu=1)
    summed = model.update(mean=SIZES.mean(), sd=SIZES.std(ddof=1), n=len(SIZES))
    assert summed.interval() == approx(model.update(SIZES).interval(), rel=1e-12)


@pytest.mark.parametrize(
    "model",
    [xb.LogNormalModel(), xb.ParetoModel(0.01), xb.ParetoModel(0.01, prior=xb.LogNormal(0, 1)), xb.GammaModel()],
)
def test_a_predictive_with_no_mean_says_so_however_much_data(model):
    assert (
        model.update(SIZES / 50 + 0.01 if model.name == "pareto" else SIZES, weights=1e4).predictive().mean()
        == math.inf
    )


def test_a_direction_keeps_its_prior_and_crosses_pi():
    post = xb.VonMisesModel(kappa=2, prior=xb.VonMises(3, 5)).update([-3.0, -2.8])
    total = 5 * np.exp(3j) + 2 * np.exp([-3j, -2.8j]).sum()
    assert (post.dist.mu, post.dist.kappa) == approx((np.angle(total) % math.tau, abs(total)), rel=1e-12)
    assert post.interval() == approx(stats.vonmises.interval(0.95, abs(total), post.dist.mu), rel=1e-9)
    flat = xb.VonMisesModel(kappa=2, prior=xb.Uniform(0, math.tau)).update([-1.0, -1.2], weights=5e8)
    assert flat.mean() == digits(math.tau - 1.1)


@pytest.mark.parametrize("kappa", [50, None])
def test_the_parts_of_a_mixture_agree_across_pi(kappa):
    prior = xb.VonMises(3, 5) if kappa else xb.Independent(mu=xb.VonMises(3, 5))
    lower, upper = xb.VonMisesModel(kappa, prior=prior).robust().update([3.1, 3.2, 3.3], weights=5).interval()
    assert 3.1 < lower < upper < 3.3


def test_an_infinite_posterior_mean_is_no_conflict_with_the_prior():
    assert xb.NormalModel(mu=0, prior=xb.InverseGamma(0.1, scale=0.1)).update([1.0]).notes == []


def test_a_sure_success_predicts_no_failure():
    post = xb.GeometricModel(prior=xb.Discrete({1: 0.5, 0.5: 0.5})).update([1, 1])
    assert post.predictive().pmf(1) == digits(0.9)


def grid(lower, upper, size=140):
    nodes, weights = special.roots_legendre(size)
    return lower + (nodes + 1) * (upper - lower) / 2, weights * (upper - lower) / 2


def log_grid(lower, upper):
    logs, weights = grid(math.log(lower), math.log(upper))
    return np.exp(logs), weights * np.exp(logs)


PAIRS = {
    "gamma": (
        xb.GammaModel(prior=xb.Independent(shape=xb.LogNormal(1, 1), rate=xb.Gamma(2, rate=1))),
        SIZES, log_grid(0.03, 60), log_grid(1e-3, 50), lambda shape, rate: stats.gamma(shape, scale=1 / rate),
    ),
    "beta": (
        xb.BetaModel(prior=xb.Independent(mean=xb.Beta(2, 2), concentration=xb.Gamma(3, rate=0.3))),
        FRACTIONS, grid(0, 1), log_grid(0.05, 120), lambda mean, total: stats.beta(mean * total, (1 - mean) * total),
    ),
    "von mises": (
        xb.VonMisesModel(prior=xb.Independent(mu=xb.VonMises(2.5, 1), kappa=xb.Gamma(3, rate=1))),
        ANGLES, None, grid(0, 40), lambda mu, kappa: stats.vonmises(kappa, mu),
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", PAIRS)
def test_two_parameters_by_brute_force(name):
    model, y, one, other, given = PAIRS[name]
    post = model.update(y)
    (first, first_weights), (second, second_weights) = one or grid(*post.estimate.support), other
    first = first[:, None]
    dist = given(first, second)
    masses = np.exp(dist.logpdf(y[:, None, None]).sum(axis=0) + model.prior.logpdf((first, second)))
    masses *= np.outer(first_weights, second_weights)
    assert post.log_evidence() == digits(math.log(masses.sum()))
    masses /= masses.sum()
    for parameter, values in zip(model.parameters, (first, second), strict=True):
        mean = (masses * values).sum()
        assert post.marginal(parameter).mean() == digits(mean)
        assert post.marginal(parameter).var() == digits((masses * (values - mean) ** 2).sum())
    assert post.predictive().pdf(y[0]) == digits((masses * dist.pdf(y[0])).sum())
    if name != "von mises":
        assert post.predictive().cdf(y[0]) == digits((masses * dist.cdf(y[0])).sum())
    draws = post.dist.sample(300, rng=0)
    for parameter, values in zip(model.parameters, draws, strict=True):
        assert abs(values.mean() - post.marginal(parameter).mean()) < post.marginal(parameter).std() / 4


def mean_of(function, values):
    return sum(function(mpmath.mpf(x)) for x in values) / len(values)


def moments(log_density, centre, width):
    """The mean and sd of a bell, by the trapezoid rule."""
    points = [centre + width * mpmath.mpf(step) / 2 for step in range(-24, 25)]
    top = log_density(points[24])
    heights = [mpmath.exp(log_density(x) - top) for x in points]
    mean = mpmath.fdot(points, heights) / sum(heights)
    return mean, mpmath.sqrt(mpmath.fdot([(x - mean) ** 2 for x in points], heights) / sum(heights))


def test_shapes_keep_nine_digits_at_a_billion_observations():
    """The peer's products of values overflow at 400."""
    n, logs, mean = 12 * 10**8, mean_of(mpmath.log, SIZES), mean_of(lambda x: x, SIZES)
    length = abs(mean_of(mpmath.expj, ANGLES))
    likelihoods = [
        (xb.GammaModel(rate=2), SIZES, "shape", lambda a: n * (a * (logs + mpmath.log(2)) - mpmath.loggamma(a))),
        (xb.GammaModel(), SIZES, "shape",
         lambda a: n * (a * logs - mpmath.loggamma(a)) + mpmath.loggamma(n * a) - n * a * mpmath.log(n * mean)),
        (xb.VonMisesModel(), ANGLES, "kappa",
         lambda k: mpmath.log(mpmath.besseli(0, k * n * length)) - n * mpmath.log(mpmath.besseli(0, k))),
    ]  # fmt: skip
    for model, y, name, likelihood in likelihoods:
        found = model.update(y, weights=1e8).marginal(name)

        def log_density(x, likelihood=likelihood):
            return likelihood(x) - mpmath.log(x) - mpmath.log(x) ** 2 / 32

        expected = moments(log_density, found.mean(), found.std())
        assert (found.mean(), found.std()) == tuple(map(digits, expected))


def test_the_beta_model_keeps_nine_digits_at_a_billion_observations():
    n, logs, rests = 12 * 10**8, mean_of(mpmath.log, FRACTIONS), mean_of(lambda x: mpmath.log(1 - x), FRACTIONS)
    post = xb.BetaModel().update(FRACTIONS, weights=1e8)
    mean, total = post.estimate, post.marginal("concentration")

    def log_density(m, t):
        each = m * t * logs + (1 - m) * t * rests - mpmath.log(mpmath.beta(m * t, (1 - m) * t))
        return n * each - mpmath.log(t) - mpmath.log(t) ** 2 / 32

    totals = [total.mean() + total.std() * mpmath.mpf(step) * 3 / 4 for step in range(-11, 12)]
    expected = moments(
        lambda m: mpmath.log(sum(mpmath.exp(log_density(m, t)) for t in totals)), mean.mean(), mean.std()
    )
    assert (mean.mean(), mean.std()) == tuple(map(digits, expected))


@pytest.mark.parametrize(
    "dist",
    [
        xb.BetaPrime(2.5, 4, 3),
        xb.LogNormal(1, 0.7),
        xb.Pareto(3.5, 2),
        xb.Weibull(1.7, scale=3),
        xb.Burr(1.7, 2.5, 3),
        xb.BetaNegativeBinomial(3, 4.5, 6),
        xb.Hypergeometric(40, 25, 20),
        xb.VonMises(1, 2.5),
    ],
    ids=repr,
)
def test_a_distribution_is_scipys(dist):
    theirs, p = dist.to_scipy(), np.array([0.001, 0.3, 0.9])
    x = dist.ppf(p)
    assert x == approx(theirs.ppf(p), rel=1e-9)
    for name in ("cdf", "logsf", "logpmf" if dist.is_whole else "logpdf"):
        assert getattr(dist, name)(x) == approx(getattr(theirs, name)(x), rel=1e-9)
    assert (dist.mean(), dist.std()) == approx((theirs.mean(), theirs.std()), rel=1e-8)
    assert dist.interval(0.9) == approx(theirs.interval(0.9), rel=1e-9)
    assert abs(dist.sample(2000, rng=0).mean() - dist.mean()) < dist.std() / 10
    assert parse(repr(dist)) == dist


def test_the_other_spellings_of_a_variance():
    assert parse("Normal.from_precision(1, 4)") == xb.Normal(1, 0.5)
    assert xb.InverseGamma.from_precision(3, rate=2).cdf(0.5) == digits(stats.gamma.sf(2, 3, scale=0.5))
    assert xb.InverseGamma.from_chi_squared(5, 2).cdf(3) == digits(stats.chi2.sf(5 * 2 / 3, 5))
    joint = xb.NormalInverseGamma(0, 1, 2.5, 5)
    assert (
        xb.NormalInverseGamma.from_chi_squared(0, 1, 5, 2)
        == xb.NormalInverseGamma.from_precision(0, 1, 2.5, 5)
        == joint
    )


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: xb.ParetoModel(2).update([3, 1.5]), "1.5 at index 1.*minimum, 2"),
        (lambda: xb.GeometricModel().update([2, 0]), "negative binomial"),
        (lambda: xb.BetaModel().update([0.5, 1]), "below 1"),
        (lambda: xb.WeibullModel(50).update([1e9]).mean(), "units"),
        (lambda: xb.GammaModel(shape=1, rate=1), "at most one"),
        (lambda: xb.NormalModel(sigma=1, mu=0), "at most one"),
        (lambda: xb.GammaModel(prior=xb.Gamma(1, rate=1)), r"Independent\(shape"),
        (lambda: xb.GammaModel(prior=xb.Independent(rate=xb.LogNormal(0, 1))), "must be a Gamma"),
        (lambda: xb.HypergeometricModel(10, prior=xb.Normal(5, 1)), "BetaBinomial"),
    ],
)
def test_a_mistake_is_named(attempt, message):
    with pytest.raises(xb.ExactBayesError, match=message):
        attempt()
