"""Comparisons, against published values, closed forms and direct integration."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

import exactbayes as xb

COUNTS = xb.BinomialModel()


def cookie_cats(**keywords):
    """Seven-day retention in Tactile Entertainment's Cookie Cats test."""
    return xb.compare(
        COUNTS.update(successes=[8502, 8279], trials=[44700, 45489], by=["gate_30", "gate_40"]), **keywords
    )


def quad(function, lower, upper, points=None):
    return integrate.quad(function, lower, upper, points=points, epsabs=1e-13, epsrel=1e-12, limit=300)[0]


def test_cookie_cats():
    result = cookie_cats()
    assert result.prob_best["gate_40"] == approx(0.000777338664576, rel=1e-10)
    assert result.expected_loss["gate_40"] == approx(0.008201725960, rel=1e-9)
    assert result.lift("gate_40").interval() == approx((-0.0688902, -0.0166340), abs=1e-7)
    assert result.summary().conclusion.startswith("Choose gate_30")
    assert result.notes == []  # its split has a p of 0.0087, which is no alarm
    assert cookie_cats(best="min").summary().conclusion.startswith("Choose gate_40")


def test_cpriors_example():
    result = xb.compare({"A": xb.Beta(40, 60), "B": xb.Beta(70, 90)})
    assert [result.prob_best["B"], result.prob_beats("B")] == approx([0.7262717462] * 2, rel=1e-10)
    assert list(result.expected_loss.values()) == approx([0.0481119843, 0.0106119843], abs=1e-10)


def test_an_arm_with_little_data_makes_the_prior_matter():
    result = xb.compare(COUNTS.update(successes=[461, 27, 63, 0, 0], trials=[1172, 222, 1363, 1052, 1], each_row=True))
    assert result.prob_best[0] == approx(0.63199, abs=5e-6)
    assert result.under(xb.Beta(0.5, 0.5)).prob_best[0] == approx(0.74246, abs=5e-6)


@pytest.mark.parametrize("best", ["max", "min"])
def test_arms_of_different_kinds(best):
    robust = xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1)).update([1.0]).dist
    dists = [xb.Beta(2, 2), xb.Gamma(3, rate=4), xb.Mixture([xb.Normal(0, 0.1), xb.Normal(1, 0.3)]), robust]
    result, beaten = xb.compare(dict(enumerate(dists)), best=best), "cdf" if best == "max" else "sf"
    nodes, weights = np.polynomial.legendre.leggauss(200)
    x = np.concatenate([(a + b) / 2 + (b - a) / 2 * nodes for a, b in ((-10, 0), (0, 1), (1, 12))])
    weights = np.concatenate([5 * weights, weights / 2, 5.5 * weights])
    tails = [getattr(dist, beaten)(x) for dist in dists]
    wins = np.array([dist.pdf(x) * np.prod(tails[:at] + tails[at + 1 :], axis=0) for at, dist in enumerate(dists)])
    assert list(result.prob_best.values()) == approx(wins @ weights, abs=1e-11)
    gaps = np.abs(wins.sum(axis=0) @ (x * weights) - [dist.mean() for dist in dists])
    assert list(result.expected_loss.values()) == approx(gaps, abs=1e-10)


def test_ties_between_atoms_are_shared():
    null = xb.Mixture([xb.Discrete({0.5: 1}), xb.Beta(1, 1)], [0.4, 0.6])
    result = xb.compare({"A": null, "B": xb.Discrete({0.5: 0.5, 0.9: 0.5})})
    assert result.prob_best["A"] == approx(0.5 * (0.4 / 2 + 0.6 * 0.5) + 0.5 * 0.6 * 0.1)
    difference = result.difference("B")
    assert difference.pmf(0) == approx(0.2)
    assert difference.sf(0) == approx(0.5 * 0.3 + 0.5 * (0.4 + 0.6 * 0.9))
    counts = xb.compare({"A": xb.Binomial(1, 0.5), "B": xb.Binomial(2, 0.5)})
    assert counts.prob_best["B"] == approx(0.5 + 0.375 / 2)
    assert counts.difference("B").pmf([-1, 0, 1, 2]) == approx([0.125, 0.375, 0.375, 0.125])


def test_a_thousand_exponential_arms():
    rates = np.linspace(1, 3, 1_000)
    result = xb.compare({arm: xb.Gamma(1, rate=rate) for arm, rate in enumerate(rates)}, best="min")
    assert list(result.prob_best.values()) == approx(rates / rates.sum(), rel=1e-9)
    assert list(result.expected_loss.values()) == approx(1 / rates - 1 / rates.sum(), rel=1e-9)


@pytest.mark.parametrize("offset", [0, 1e9])
@pytest.mark.parametrize("sigma", [1.0, 1e-3])
def test_a_difference_of_normals_is_normal(offset, sigma):
    result = xb.compare({"A": xb.Normal(offset, 2), "B": xb.Normal(offset + 1, sigma)})
    exact, difference = stats.norm(1, math.hypot(2, sigma)), result.difference("B")
    x = np.array([-40.3, -3.3, 0.1, 9.7])
    for name in ("cdf", "logsf", "pdf"):
        assert getattr(difference, name)(x) == approx(getattr(exact, name)(x), rel=1e-9, abs=1e-13)
    assert difference.interval(0.999999) == approx(exact.interval(0.999999), rel=1e-9)
    assert result.prob_equal("B", 0.5) == approx(exact.cdf(0.5) - exact.cdf(-0.5), rel=1e-9)


def test_a_difference_of_cauchys_is_cauchy_far_into_both_tails():
    difference, exact = xb.compare({"A": xb.Cauchy(1, 2), "B": xb.Cauchy(5, 0.5)}).difference("B"), stats.cauchy(4, 2.5)
    x = np.array([-1e9, -30, 4.5, 1e4, 1e9])
    assert difference.cdf(x) == approx(exact.cdf(x), rel=1e-9, abs=0)
    assert difference.sf(x) == approx(exact.sf(x), rel=1e-9, abs=0)
    assert difference.interval(0.999999) == approx(exact.interval(0.999999), rel=1e-9)


@pytest.mark.parametrize("shapes", [(3.5, 0.5), (400, 900)])
def test_a_lift_of_gammas_is_beta_prime(shapes):
    lift = xb.compare({"A": xb.Gamma(shapes[0], rate=2), "B": xb.Gamma(shapes[1], rate=5)}).lift("B")
    exact = stats.betaprime(*shapes[::-1], loc=-1, scale=0.4)
    assert (lift.mean(), lift.std(), lift.median()) == approx((exact.mean(), exact.std(), exact.median()), rel=1e-9)
    assert lift.interval() == approx(exact.interval(0.95), rel=1e-9)
    assert lift.pdf(-0.1) == approx(exact.pdf(-0.1), rel=1e-9)
    lower, upper = lift.hdi(0.9)
    assert exact.cdf(upper) - exact.cdf(lower) == approx(0.9, rel=1e-8)


@pytest.mark.parametrize("a", [xb.Beta(1, 1), xb.Uniform(0.2, 0.6), xb.Beta(0.5, 30), xb.Gamma(1, rate=80)], ids=repr)
@pytest.mark.parametrize("b", [xb.Beta(1, 1), xb.Beta(0.5, 20), xb.Normal(0.3, 0.2), xb.Gamma(2, rate=9)], ids=repr)
def test_contrasts_of_arms_with_ends(a, b):
    result, one, other = xb.compare({"A": a, "B": b}), a.to_scipy(), b.to_scipy()
    for dist, x, line in (
        (result.lift("B"), -0.7, lambda y: 0.3 * y),
        (result.difference("B"), 0.1, lambda y: y + 0.1),
    ):
        want = quad(lambda p, line=line: other.cdf(line(one.ppf(p))), 0, 1, points=one.cdf([0.9]) % 1)
        assert dist.cdf(x) == approx(want, abs=1e-10)


def test_a_difference_keeps_its_digits_in_the_corners():
    low, high, x = xb.Beta(0.5, 2), xb.Beta(3, 0.5), 1 - 1e-11
    corner = (1 - x) * math.pi / 2 * 2 / special.beta(0.5, 2) / special.beta(3, 0.5)  # two square-root cusps
    assert xb.compare({"A": low, "B": high}).difference("B").sf(x) == approx(corner, rel=1e-6, abs=0)
    assert xb.compare({"A": high, "B": low}).difference("B").cdf(-x) == approx(corner, rel=1e-9, abs=0)


@pytest.mark.parametrize("shapes", [(0.001, 0.001), (0.01, 0.02), (0.1, 0.1), (0.5, 1)])
def test_rates_that_pile_up_closer_to_an_end_than_floats_reach(shapes):
    """Beta(s, 1) is a uniform to the power 1 / s, so the log of a ratio is a difference of exponentials."""
    s, t = shapes
    low = xb.compare({"A": xb.Beta(s, 1), "B": xb.Beta(t, 1)})
    high = xb.compare({"A": xb.Beta(1, s), "B": xb.Beta(1, t)})
    assert [low.prob_beats("B"), low.prob_beats("B", relative=True)] == approx([t / (s + t)] * 2, rel=1e-11)
    assert [high.prob_beats("B"), high.prob_beats("B", relative=True)] == approx([s / (s + t)] * 2, rel=1e-11)
    assert low.lift("B").cdf(-0.5) == approx(s / (s + t) * 0.5**t, rel=1e-11)
    assert low.lift("B").pdf(-0.5) == approx(s * t / (s + t) * 0.5 ** (t - 1), rel=1e-9)
    assert high.difference("B").pdf([1e-20, 0.3]) == approx(low.difference("B").pdf([-1e-20, -0.3]), rel=1e-9)


def test_a_trillion_trials_without_a_failure():
    """The failure rates are all but exponential, so their difference is a Laplace distribution."""
    difference = xb.compare({"A": xb.Beta(1e12, 1), "B": xb.Beta(1e12, 1)}).difference("B")
    assert difference.interval() == approx(stats.laplace(0, 1e-12).interval(0.95), rel=1e-9, abs=0)


@pytest.mark.parametrize("trials", [30, 300, 3e4, 3e8])
def test_the_series_of_a_contrast_agrees_with_direct_integration(trials):
    a, b = stats.beta(0.3 * trials, 0.7 * trials), stats.beta(1.6 * trials, 3.4 * trials)
    result, ends = xb.compare({"A": a, "B": b}), a.interval(1 - 1e-15)
    for dist, line in ((result.lift("B"), lambda y, x: y * (1 + x)), (result.difference("B"), np.add)):
        for p, x in zip((0.001, 0.6), dist.ppf([0.001, 0.6]), strict=True):
            assert quad(lambda y, x=x, line=line: a.pdf(y) * b.cdf(line(y, x)), *ends) == approx(p, rel=1e-9)


def test_a_lift_far_from_zero_keeps_its_heavy_tails():
    a, b = xb.StudentT(5, 1e9, 1), xb.StudentT(5, 1e9 + 1, 1)
    near_zero = quad(lambda x: stats.t.pdf(x, 5) * stats.t.cdf(x + 2, 5), -np.inf, np.inf)
    assert xb.compare({"A": a, "B": b}).lift("B").cdf(3e-9) == approx(near_zero, rel=1e-9)


def test_a_heavy_tail_counts_in_the_loss():
    result = xb.compare({"A": xb.InverseGamma(1.2, scale=1), "B": xb.InverseGamma(1.5, scale=1)})
    assert result.expected_loss["B"] - result.expected_loss["A"] == approx(1 / 0.2 - 1 / 0.5, rel=1e-10)


def test_a_lift_counts_a_baseline_that_may_be_negative():
    a, b = stats.t(8, 5, 1), stats.norm(1, 2)
    lift = xb.compare({"A": a, "B": b}).lift("B")
    for t in (-1.5, -0.5, 3):
        positive = quad(lambda x, t=t: a.pdf(x) * b.cdf((1 + t) * x), 0, np.inf)
        negative = quad(lambda x, t=t: a.pdf(x) * b.sf((1 + t) * x), -np.inf, 0)
        assert lift.cdf(t) == approx(positive + negative, abs=1e-11)
    assert math.isnan(lift.mean())


def test_a_lift_is_refused_where_the_baseline_may_well_be_negative():
    result = xb.compare({"A": xb.Normal(1, 1), "B": xb.Normal(2, 1)})
    with pytest.raises(ValueError, match="zero or negative"):
        result.lift("B")
    table = result.summary()
    assert np.isnan(table["lift"]).all()
    assert table["difference"][1] == approx(1)
    assert "zero or negative" in table.notes[0]


def test_arms_without_a_mean_have_no_finite_loss():
    result = xb.compare({"A": xb.Cauchy(0, 1), "B": xb.Cauchy(3, 2)})
    assert result.prob_best["B"] == approx(0.75, rel=1e-10)
    assert result.expected_loss["B"] == math.inf


def test_many_experiments_equal_a_loop():
    rng = np.random.default_rng(0)
    trials = (10 ** rng.uniform(0.5, 6, (2, 700))).astype(int)
    a, b = (xb.Beta(hits + 0.5, n - hits + 0.5) for n in trials for hits in [rng.binomial(n, 0.1)])
    result = xb.compare({"A": a, "B": b})
    for at in rng.choice(700, 12):
        one = xb.compare({"A": a[at], "B": b[at]})
        assert result.prob_best["B"][at] == approx(one.difference("B").sf(0), abs=1e-11)
        assert result.expected_loss["A"][at] == approx(one.expected_loss["A"], rel=1e-9, abs=1e-13)


def test_experiments_may_have_different_arms():
    by = {"test": list("xxxyyzww"), "variant": list("ABCABABC")}
    post = COUNTS.update(successes=[10, 12, 20, 30, 25, 9, 7, 8], trials=100, by=by)
    result = xb.compare(post, baseline="A", arms="variant")
    alone = xb.compare({arm: post["x", arm] for arm in "ABC"})
    assert result.experiments == ["w", "x", "y", "z"]
    assert result.prob_best["C"][1] == approx(alone.prob_best["C"])
    assert np.isnan(result.prob_best["C"]).tolist() == [False, False, True, True]
    assert result.lift("C").median() == approx([math.nan, alone.lift("C").median(), math.nan, math.nan], nan_ok=True)
    assert result.summary()["lift"][4] == approx(alone.summary()["lift"][2])
    assert len(result.notes) == 2


@pytest.mark.parametrize(
    "hits", [[100, 100], [100, 123], [100, 128], [100, 129], [129, 100], [100, 150, 148], [100, 90, 60]]
)
def test_the_sentence_never_contradicts_the_interval(hits):
    table = xb.compare(COUNTS.update(successes=hits, trials=1_000, each_row=True)).summary()
    leader = table["prob_best"].argmax()
    rivals = [leader] if leader else range(1, len(hits))
    clear_of_baseline = all(table["lift_lower"][arm] * table["lift_upper"][arm] > 0 for arm in rivals)
    assert table.conclusion.startswith("No clear winner") != clear_of_baseline


def test_an_uneven_split_earns_a_note_unless_it_was_planned():
    post = COUNTS.update(successes=[50, 60], trials=[5_000, 5_400], by=["A", "B"])
    assert f"p = {stats.binomtest(5_000, 10_400).pvalue:.2g}" in xb.compare(post).notes[0]
    assert xb.compare(post, split={"B": 52, "A": 48}).notes == []


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: xb.compare({"A": xb.Beta(1, 1)}), "two or more"),
        (lambda: xb.compare({}), "two or more"),
        (lambda: xb.compare(COUNTS.update(successes=1, trials=2)), "one arm"),
        (lambda: cookie_cats(baseline="gate_3"), "Did you mean 'gate_30'"),
        (lambda: cookie_cats(best="high"), "'max' or 'min'"),
        (lambda: cookie_cats(split=[1, 2, 3]), "each of the 2 arms"),
        (lambda: cookie_cats().lift("gate_30"), "is the baseline"),
        (lambda: xb.compare(xb.NormalModel().update([1, 2, 3], by=list("AAB"))), "'B' is improper"),
        (lambda: xb.compare(COUNTS.update(successes=np.zeros(6_000), trials=1, each_row=True)), "limit"),
    ],
)
def test_a_comparison_that_makes_no_sense_is_refused(call, words):
    with pytest.raises(ValueError, match=words):
        call()


def test_the_lift_of_whole_numbers_has_ties():
    post = xb.HypergeometricModel(50).update(successes=[3, 5], trials=[10, 12], by=["a", "b"])
    totals = np.arange(51.0)
    joint = np.outer(post["a"].dist.pmf(totals), post["b"].dist.pmf(totals))
    result = xb.compare(post, best="min")
    assert result.lift("b").pmf(1.0) == pytest.approx(joint[2 * totals[:, None] == totals].sum(), rel=1e-9)
    assert result.prob_beats("b", relative=True) == pytest.approx(joint[totals[:, None] > totals].sum(), rel=1e-9)
    with pytest.raises(ValueError, match="no density"):
        result.lift("b").pdf(0.5)


def test_a_lead_that_the_default_prior_makes_is_noted():
    def result(successes):
        post = xb.BinomialModel().update(successes=successes, trials=[50, 5000], by=["A", "B"])
        return xb.compare(post, split=[1, 100])

    assert "rests on the default prior" in result([0, 1]).notes[0]
    assert "Jeffreys" in str(xb.sensitivity(result([0, 1])).summary())
    assert not any("default prior" in note for note in result([20, 900]).notes)


def test_equal_exposures_in_unequal_rows_are_no_uneven_split():
    post = xb.PoissonModel().update([30] * 2 + [1] * 60, exposure=[30] * 2 + [1] * 60, by=["A"] * 2 + ["B"] * 60)
    assert not xb.compare(post).notes
    post = xb.PoissonModel().update([1] * 1500, exposure=[1] * 1000 + [1.6] * 500, by=["A"] * 1000 + ["B"] * 500)
    assert "uneven split" in xb.compare(post).notes[0]


def test_an_interval_that_ends_on_a_point_null_includes_zero():
    model = xb.BinomialModel(prior=xb.Mixture([xb.Discrete({0.1: 1}), xb.Beta(1, 1)], [0.5, 0.5]))
    result = xb.compare(model.update(successes=[100, 135], trials=[1000, 1000], by=["A", "B"]))
    assert result.lift("B").interval()[0] == result.difference("B").interval()[0] == 0
    assert result.summary().conclusion.startswith("No clear winner")
