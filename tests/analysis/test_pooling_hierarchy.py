"""The full hierarchy, against integrals that are set up in other ways."""

import math
import pickle
from functools import partial

import numpy as np
import pytest
from scipy import integrate, special, stats

import exactbayes as xb

# The eight schools of Rubin (1981).
Y, SE = np.array([28, 8, -3, 7, -1, 1, 18, 12.0]), np.array([15, 10, 16, 11, 9, 11, 10, 18.0])
SUCCESSES, TRIALS = np.array([1, 4, 9, 2, 14, 0, 6, 11]), np.array([20, 19, 25, 30, 28, 12, 40, 22])


def schools(count=8):
    return xb.MeasurementModel().update(Y[:count], se=SE[:count], by=list("ABCDEFGH"[:count]))


def clinics(part=slice(None)):
    return xb.BinomialModel().update(successes=SUCCESSES[part], trials=TRIALS[part], by=np.arange(8)[part])


def over_spread(function, count=8, hyperprior=lambda tau: 1.0, upper=math.inf):
    """The posterior mean of `function(tau, centre, variance)`, the population mean being Normal given tau."""

    def integrand(tau, function):
        precisions = 1 / (SE[:count] ** 2 + tau**2)
        centre = precisions @ Y[:count] / precisions.sum()
        misfit = precisions @ (Y[:count] - centre) ** 2
        height = math.sqrt(precisions.prod() / precisions.sum()) * math.exp(-misfit / 2) * hyperprior(tau)
        return height * function(tau, centre, 1 / precisions.sum())

    top, area = (integrate.quad(integrand, 0, upper, (f,), epsabs=0, epsrel=1e-12)[0] for f in (function, lambda *_: 1))
    return top / area


def first_school(tau, centre, variance):
    """Its mean and sd given tau."""
    pull = SE[0] ** 2 / (SE[0] ** 2 + tau**2)
    return Y[0] + pull * (centre - Y[0]), math.sqrt(pull * tau**2 + pull**2 * variance)


@pytest.fixture(scope="module")
def pooled():
    return xb.hierarchical(schools())


def test_the_schools_means(pooled):
    found = pooled["A"].mean(), pooled.mean()[0], pooled.population_mean.mean(), pooled.spread.mean()
    assert found == pytest.approx((11.40026087, 11.40026087, 7.93237502, 6.57548335), abs=6e-9)


def test_tail_areas_are_as_exact_as_means(pooled):
    lower, upper = (end[0] for end in pooled.interval())
    for x, area in ((lower, 0.025), (upper, 0.975), (8, pooled.prob(below=8)[0]), (8, pooled["A"].prob(below=8))):
        assert over_spread(lambda *at, x=x: stats.norm.cdf(x, *first_school(*at))) == pytest.approx(area, abs=1e-10)
    new = over_spread(lambda tau, centre, variance: stats.norm.cdf(5, centre, math.sqrt(variance + tau**2)))
    assert pooled.new_group().cdf(5) == pytest.approx(new, abs=1e-10)
    mean = over_spread(lambda tau, centre, variance: stats.norm.cdf(5, centre, math.sqrt(variance)))
    assert pooled.population_mean.cdf(5) == pytest.approx(mean, abs=1e-10)


def test_the_predictive_and_the_shortest_interval(pooled):
    def chance(*at):
        mean, sd = first_school(*at)
        return stats.norm.sf(20, mean, math.hypot(sd, 3))

    assert pooled.predictive(se=3).sf(20)[0] == pytest.approx(over_spread(chance), abs=1e-10)
    lower, upper = pooled.hdi(0.9)
    assert pooled.prob(above=lower, below=upper) == pytest.approx(0.9, abs=1e-9)
    assert pooled.dist.pdf(lower) == pytest.approx(pooled.dist.pdf(upper), rel=1e-7)


def test_groups_are_compared_and_drawn_jointly(pooled):
    def beats(tau, centre, variance, by=0.0):
        pulls = SE[:2] ** 2 / (SE[:2] ** 2 + tau**2)
        means = Y[:2] + pulls * (centre - Y[:2])
        return special.ndtr(
            (means[0] - means[1] - by) / math.sqrt(pulls.sum() * tau**2 + np.ptp(pulls) ** 2 * variance)
        )

    difference = xb.compare(pooled, baseline="B").difference("A")
    for by in (0.0, 0.01, 1.0):
        assert difference.sf(by) == pytest.approx(over_spread(partial(beats, by=by)), abs=1e-10)
    assert over_spread(partial(beats, by=difference.ppf(0.975))) == pytest.approx(0.025, abs=1e-10)
    draws = pooled.sample(40_000, rng=0)
    assert np.mean(draws[:, 0] > draws[:, 1]) == pytest.approx(over_spread(beats), abs=0.008)
    assert np.corrcoef(draws[:, :2].T)[0, 1] > 0.2


def test_the_lift_among_a_hierarchys_rates_agrees_with_joint_draws():
    pooled = xb.hierarchical(xb.BinomialModel().update(successes=[30, 50, 41], trials=[100, 120, 110], by=list("abc")))
    table, draws = xb.compare(pooled).summary(), pooled.sample(400_000, rng=0)
    for column, chance in (("lift_lower", 0.025), ("lift", 0.5), ("lift_upper", 0.975)):
        found = np.mean(draws[:, 1:] / draws[:, :1] - 1 < table[column][1:], axis=0)
        np.testing.assert_allclose(found, chance, atol=4 * math.sqrt(chance * (1 - chance) / len(draws)))


def test_a_hierarchy_near_zero_has_an_interval_for_its_difference_alone(tmp_path):
    result = xb.compare(xb.hierarchical(xb.MeasurementModel().update([20, 22, 18, 25], se=5, by=list("abcd"))))
    table = result.summary()
    assert "the difference of d against a" in table.conclusion and "no interval for the lift of" in table.notes[0]
    assert result.difference("d").cdf(table["difference_lower"][3]) == pytest.approx(0.025, abs=1e-10)
    result.report(tmp_path / "page.html")


def test_a_hierarchy_of_very_few_events_is_compared_without_intervals(tmp_path):
    result = xb.compare(xb.hierarchical(xb.BinomialModel().update(successes=[0, 2, 5, 1], trials=20, by=list("abcd"))))
    table = result.summary()
    assert table.conclusion.startswith("c leads") and np.isnan(table["lift"]).all()
    assert "no interval" in table.notes[0]
    with pytest.raises(xb.AccuracyError, match="no interval"):
        result.difference("b").interval()
    result.report(tmp_path / "page.html")
    assert "no interval" in (tmp_path / "page.html").read_text()


@pytest.mark.parametrize(
    ("spread", "density", "upper"),
    [
        (xb.Cauchy(0, 5), lambda tau: 1 / (25 + tau**2), math.inf),
        ("Gamma(1, rate=0.2)", lambda tau: math.exp(-tau / 5), math.inf),
        (xb.Gamma(0.5, rate=0.2), lambda tau: math.exp(-tau / 5) / math.sqrt(tau), math.inf),
        (xb.Uniform(0, 7), lambda tau: 1.0, 7),
        (stats.lognorm(0.5, scale=4), stats.lognorm(0.5, scale=4).pdf, math.inf),
    ],
)
def test_a_hyperprior_of_ones_own(spread, density, upper):
    expected = over_spread(lambda *at: first_school(*at)[0], 8, density, upper)
    assert xb.hierarchical(schools(), spread=spread).mean()[0] == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("loc", "scale"), [(0, 5), (60, 1)])
def test_a_heavy_hyperprior_on_the_mean(loc, scale):
    """Given tau, the mean's Normal likelihood and its Cauchy prior integrate to a Voigt profile."""

    def weight(tau, centre, variance):
        return special.voigt_profile(centre - loc, math.sqrt(variance), scale)

    expected = over_spread(lambda *at: at[0] * weight(*at)) / over_spread(weight)
    found = xb.hierarchical(schools(), mean=xb.Cauchy(loc, scale))
    assert found.spread.mean() == pytest.approx(expected, rel=1e-9)
    squared = over_spread(lambda *at: at[0] ** 2 * weight(*at)) / over_spread(weight)
    assert found.new_group().members.sigma ** 2 @ found.new_group().weights == pytest.approx(squared, rel=1e-9)


@pytest.mark.parametrize(
    ("spread", "density", "upper"),
    [
        (xb.Gamma(0.5, rate=0.2), lambda tau: math.exp(-tau / 5) / math.sqrt(tau), math.inf),
        (xb.Normal(0, 0.02), stats.norm(0, 0.02).pdf, 0.3),
    ],
)
def test_tail_areas_are_exact_where_much_lies_at_no_spread(spread, density, upper):
    below = over_spread(lambda *at: stats.norm.cdf(8, *first_school(*at)), 8, density, upper)
    assert xb.hierarchical(schools(), spread=spread).prob(below=8)[0] == pytest.approx(below, abs=1e-10)


def test_a_spread_held_at_almost_zero_states_its_error():
    found = xb.hierarchical(schools(), spread=xb.Normal(0, 1e-5))
    together = xb.MeasurementModel().update(Y, se=SE)
    assert found.mean() == pytest.approx(together.mean(), rel=1e-9)
    assert found.prob(below=8) == pytest.approx(together.prob(below=8), abs=5e-4)
    assert "right to within 0.0005" in found.notes[1]


def test_narrow_hyperpriors_amount_to_one_prior():
    found = xb.hierarchical(schools(), mean=xb.Normal(0, 1e-3), spread=xb.Normal(50, 1e-3))
    assert found.mean() == pytest.approx(schools().with_prior(xb.Normal(0, 50)).mean(), rel=1e-8)


def test_the_evidence_needs_a_proper_hyperprior(pooled):
    def likelihood(tau):
        return stats.multivariate_normal(np.ones(8), np.diag(SE**2 + tau**2) + 100).pdf(Y) / 20

    found = xb.hierarchical(schools(), mean=xb.Normal(1, 10), spread=xb.Uniform(0, 20)).log_evidence()
    assert found == pytest.approx(math.log(integrate.quad(likelihood, 0, 20, epsabs=0, epsrel=1e-12)[0]), rel=1e-10)
    with pytest.raises(xb.ImproperError):
        pooled.log_evidence()


def test_moments_that_do_not_exist_are_not_made_up():
    three, four, five = (xb.hierarchical(schools(count)) for count in (3, 4, 5))
    assert three.mean()[0] == pytest.approx(over_spread(lambda *at: first_school(*at)[0], 3), rel=1e-9)
    assert math.isnan(three.new_group().mean())
    assert three.spread.mean() == four.new_group().std() == math.inf
    centre = over_spread(lambda tau, centre, variance: centre, 5)
    variance = over_spread(lambda tau, mean, variance: tau**2 + variance + (mean - centre) ** 2, 5)
    assert five.new_group().var() == pytest.approx(variance, rel=1e-9)


def test_a_beta_hierarchy_matches_a_grid_in_the_textbook_coordinates():
    """Uniform in a / (a + b) and in (a + b)**(-1/2), by one large Gauss rule."""
    nodes, weights = special.roots_legendre(300)
    mean, scale = np.meshgrid((nodes + 1) / 2, np.tan((nodes + 1) * np.pi / 4), indexing="ij")
    a, b = (mean / scale**2)[..., None], ((1 - mean) / scale**2)[..., None]
    logs = (special.betaln(a + SUCCESSES, b + TRIALS - SUCCESSES) - special.betaln(a, b)).sum(axis=-1)
    shares = special.softmax(logs + np.log(np.outer(weights, weights) * (1 + scale**2)))
    found = xb.hierarchical(clinics())
    assert found.mean() == pytest.approx(np.tensordot(shares, (a + SUCCESSES) / (a + b + TRIALS), 2), rel=1e-9)
    assert found.new_group().mean() == pytest.approx((shares * mean).sum(), rel=1e-9)


def test_a_gamma_hierarchy_matches_a_grid_under_its_stated_hyperprior():
    found = xb.hierarchical(xb.PoissonModel().update(SUCCESSES, exposure=TRIALS, each_row=True))
    nodes, weights = special.roots_legendre(200)
    mean, spread = np.meshgrid(np.exp(np.arange(-9, 8, 0.05)), np.tan((nodes + 1) * np.pi / 4), indexing="ij")
    shape, rate = spread[..., None] ** -2, (spread**-2 / mean)[..., None]
    logs = stats.nbinom.logpmf(SUCCESSES, shape, rate / (rate + TRIALS)).sum(axis=-1)
    shares = special.softmax(logs + np.log(weights) - mean * found.prior.mean.rate)
    assert found.mean() == pytest.approx(np.tensordot(shares, (shape + SUCCESSES) / (rate + TRIALS), 2), rel=1e-8)


def test_history_as_a_prior_equals_the_hierarchy_with_one_more_group(tmp_path):
    history, whole = xb.hierarchical(clinics(slice(7))), xb.hierarchical(clinics())
    post = xb.BinomialModel(prior=history.new_group()).update(successes=11, trials=22)
    assert (post.mean(), *post.interval()) == pytest.approx((whole.mean()[7], *np.array(whole.interval())[:, 7]), 1e-9)
    assert post.log_evidence() == pytest.approx(post.model.predictive(trials=22).logpmf(11), rel=1e-12)
    assert history.update(successes=[11], trials=[22], by=[7]).mean() == pytest.approx(whole.mean(), rel=1e-12)
    post.save(tmp_path / "state.parquet")
    assert xb.load(tmp_path / "state.parquet").mean() == post.mean()
    assert "Average of" in repr(post)
    robust = xb.BinomialModel(prior=history.new_group()).robust().update(successes=[11, 99], trials=100, each_row=True)
    assert robust.mean()[1] == pytest.approx(100 / 102, abs=0.005)


@pytest.mark.parametrize(("groups", "y"), [(8, 1_500.0), (300, 85.0)])
def test_history_keeps_its_digits_under_surprising_data(groups, y):
    past = np.append(Y, np.random.default_rng(0).normal(8, 10, groups - 8))
    history = xb.hierarchical(xb.MeasurementModel().update(past, se=10, each_row=True))
    post, whole = (
        xb.MeasurementModel(prior=history.new_group()).update(y, se=10),
        history.update([y], se=10, each_row=True),
    )
    assert post.log_evidence() < math.log(1e-12)
    expected = whole.mean()[-1], whole.std()[-1], *np.array(whole.interval())[:, -1]
    assert (post.mean(), post.std(), *post.interval()) == pytest.approx(expected, rel=1e-9)


def test_data_beyond_all_history_are_refused_unless_the_prior_is_robust(pooled):
    model = xb.MeasurementModel(prior=pooled.new_group())
    with pytest.raises(xb.AccuracyError, match="contradict the history"):
        model.update(1e7, se=10).mean()
    assert model.robust().update(1e7, se=10).mean() == pytest.approx(1e7)


def test_a_group_with_no_data_is_a_new_group():
    found = xb.hierarchical(clinics()).update(successes=[0], trials=[0], by=[8])
    assert np.array(found.interval())[:, 8] == pytest.approx(found.new_group().interval(), rel=1e-9)


@pytest.mark.parametrize(
    ("post", "hyperprior"),
    [
        (schools(2), {}),
        (xb.BinomialModel().update(successes=[0, 9, 0], trials=9, each_row=True), {}),
        (xb.PoissonModel().update([0, 0, 0], each_row=True), {}),
        (schools(), {"spread": xb.Gamma.improper(shape=0, rate=0)}),
    ],
)
def test_an_improper_result_is_an_error(post, hyperprior):
    with pytest.raises(xb.ImproperError, match="improper"):
        xb.hierarchical(post, **hyperprior)


def test_intervals_cover_the_truth_with_few_groups():
    rng, covered = np.random.default_rng(0), []
    for _ in range(40):
        truth = rng.normal(0, rng.uniform(0, 4), 6)
        post = xb.MeasurementModel().update(rng.normal(truth), se=1, each_row=True)
        below = xb.hierarchical(post).prob(below=truth)
        covered += list((below > 0.025) & (below < 0.975))
    assert np.mean(covered) == pytest.approx(0.95, abs=0.035)


def test_it_pickles_saves_and_explains_itself(pooled, tmp_path):
    assert pickle.loads(pickle.dumps(pooled)).mean() == pytest.approx(pooled.mean(), rel=1e-15)
    assert pickle.loads(pickle.dumps(pooled.dist)).median() == pytest.approx(pooled.median(), rel=1e-15)
    assert pooled.summary().about["prior"] == "hierarchical, with mean ~ flat and spread ~ flat"
    assert pooled.hyperparameters()["mean"] == pytest.approx([7.93237502, 6.57548335, 7.93237502])
    own = xb.hierarchical(schools(), spread=xb.Cauchy(0, 5))
    own.save(tmp_path / "state.parquet")
    assert xb.load(tmp_path / "state.parquet").mean() == pytest.approx(own.mean(), rel=1e-15)
