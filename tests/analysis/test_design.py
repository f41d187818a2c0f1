"""Designs, against published values, every path of a small study, and seeded simulation."""

import pickle
import tracemalloc

import numpy as np
import pytest
from scipy import integrate, signal, special, stats

import exactbayes as xb
from exactbayes.errors import ImproperError, UsageError

FLAT = xb.BinomialModel()
POISSON = xb.PoissonModel()
KNOWN = xb.NormalModel(sigma=1)
ROBUST = xb.Mixture([xb.Beta(12, 28), xb.Beta(1, 1)], [0.8, 0.2])


def close(expected, tolerance=1e-11):
    return pytest.approx(expected, abs=tolerance, rel=0)


def swept(gains, wins, quits):
    """The chance of each ending at each look, by convolving the whole table of both arms' counts."""
    mass, endings = np.ones((1, 1)), []
    for (control, treatment), won, given_up in zip(gains, wins, quits, strict=True):
        mass = signal.convolve(signal.convolve(mass, control[:, None]), treatment[None, :])
        mass = mass[: len(won), : won.shape[1]]
        endings.append((mass[won].sum(), mass[given_up].sum()))
        mass = mass * ~(won | given_up)
    return np.transpose(endings)


def binomial_gains(sizes, rates):
    steps = np.diff(sizes, axis=0, prepend=0)
    return [[stats.binom.pmf(np.arange(n + 1), n, p) for n, p in zip(step, rates, strict=True)] for step in steps]


def beats(control_size, size):
    """P(treatment > control) under flat priors for all counts, as a hypergeometric tail (Altham, 1969)."""
    x, y = np.ogrid[: control_size + 1, : size + 1]
    ways = special.betaln(x + y + 1, control_size + size - x - y + 2)
    steps = ways - special.betaln(x + 1, control_size - x + 1) - special.betaln(y + 1, size - y + 2)
    return np.cumsum(np.exp(steps) / (size + 2), axis=1)


def test_the_table_of_all_counts_is_right():
    exact = integrate.quad(lambda p: stats.beta.pdf(p, 4, 8) * stats.beta.sf(p, 10, 7), 0, 1)[0]
    assert beats(10, 15)[3, 9] == close(exact)


@pytest.mark.parametrize("model", [FLAT, xb.BernoulliModel()])
def test_one_arm_with_three_looks(model):
    design = xb.Design(model, threshold=0.3, prob=0.95, looks=[20, 40, 60])
    assert type(design.prob_success(0.3)) is float
    assert design.prob_success([0.3, 0.45]) == close([0.1136299235, 0.8532635363], 1e-10)
    for n, first in zip([20, 40, 60], design.boundaries().success, strict=True):
        assert stats.beta.sf(0.3, first, n - first + 2) <= 0.95 < stats.beta.sf(0.3, first + 1, n - first + 1)


def test_two_arms_of_schmidli_and_others_2014():
    design = xb.Design(FLAT, control=xb.BinomialModel(prior=xb.Beta(4, 16)), prob=0.975, looks=[(20, 40)])
    assert design.prob_success([0.2, 0.5], control=0.2) == close([0.0165068151, 0.8720591328], 1e-10)


@pytest.mark.parametrize(
    "sizes",
    [
        [(4, 6), (9, 7), (20, 30)],
        [(300, 400), (600, 800), (900, 1300)],
        [(700, 700), (701, 702)],
        [(200, 100), (200, 300), (400, 300), (800, 700)],
    ],
)
@pytest.mark.parametrize("best", ["max", "min"])
def test_two_arms_match_a_sweep_of_all_counts(sizes, best):
    chances = [beats(*pair) if best == "max" else 1 - beats(*pair) for pair in sizes]
    design = xb.Design(FLAT, control=FLAT, looks=sizes, prob=0.93, futility=0.21, best=best)
    wins, quits = swept(binomial_gains(sizes, (0.45, 0.48)), [p > 0.93 for p in chances], [p < 0.21 for p in chances])
    found = design.outcomes(0.48, control=0.45)
    assert found.success == close(wins)
    assert found.futility == close([*quits[:-1], 0])
    stops = np.append((wins + quits)[:-1], 1 - (wins + quits)[:-1].sum())
    assert found.expected_n == pytest.approx(stops @ np.sum(sizes, axis=1), rel=1e-10)


@pytest.mark.parametrize(
    ("sizes", "rates", "prob"),
    [([(225, 48), (602, 342), (805, 361)], (0.97, 1.0), 0.9993), ([(308, 1), (324, 202)], (0.3, 0.256), 0.61)],
)
def test_a_boundary_that_runs_out_of_the_possible_counts(sizes, rates, prob):
    chances = [beats(*pair) for pair in sizes]
    wins, _ = swept(binomial_gains(sizes, rates), [p > prob for p in chances], [p < 0 for p in chances])
    design = xb.Design(FLAT, control=FLAT, looks=sizes, prob=prob)
    assert design.outcomes(rates[1], control=rates[0]).success == close(wins)


@pytest.mark.parametrize("best", ["max", "min"])
def test_two_arm_boundaries_are_the_first_counts_that_stop(best):
    design = xb.Design(FLAT, control=FLAT, looks=[(8, 12), (20, 25)], prob=0.9, futility=0.2, best=best)
    found = design.boundaries(control=np.arange(21)[:, None])
    chances = beats(8, 12) if best == "max" else 1 - beats(8, 12)
    inner, outer = (min, max) if best == "max" else (max, min)
    for ends, stops, pick in ((found.success, chances > 0.9, inner), (found.futility, chances < 0.2, outer)):
        np.testing.assert_array_equal(ends[:9, 0], [pick(np.flatnonzero(row), default=np.nan) for row in stops])
        assert np.isnan(ends[9:, 0]).all()


def test_a_tie_with_the_level_is_no_success():
    design = xb.Design(FLAT, control=FLAT, looks=[10], prob=0.5)
    assert design.boundaries(control=[0, 4, 9]).success.tolist() == [1, 5, 10]


def test_poisson_arms_match_a_sweep_under_the_improper_prior():
    looks, (x, y) = np.array([(30.0, 45.5), (70, 90), (70, 120), (100, 150)]), np.ogrid[:400, :400]
    chances = [stats.beta.sf(t / (c + t), y + 0.5, x + 0.5) for c, t in looks]
    gains = [
        stats.poisson.pmf(np.arange(400), step[:, None] * [[1.5], [1.2]]) for step in np.diff(looks, axis=0, prepend=0)
    ]
    wins, _ = swept(gains, [p < 0.025 for p in chances], [p > 0.6 for p in chances])
    design = xb.Design(POISSON, control=POISSON, looks=looks, prob=0.975, futility=0.4, best="min")
    assert design.outcomes(1.2, control=1.5).success == close(wins)


@pytest.mark.parametrize(
    "prior", [ROBUST, xb.Truncated(xb.Normal(0.3, 0.1), 0, 1), xb.Mixture([xb.Discrete({0.3: 1}), xb.Beta(1, 1)])]
)
@pytest.mark.parametrize("best", ["max", "min"])
def test_one_arm_takes_any_prior(prior, best):
    model, sizes = xb.BinomialModel(prior=prior), [(0, 15), (0, 40), (0, 90)]
    posts = [model.update(successes=np.arange(n + 1), trials=np.full(n + 1, n), each_row=True) for _, n in sizes]
    chances = [(post.prob(above=0.3) if best == "max" else post.prob(below=0.3))[None] for post in posts]
    wins, _ = swept(binomial_gains(sizes, (0, 0.33)), [p > 0.8 for p in chances], [p < 0.05 for p in chances])
    design = xb.Design(model, threshold=0.3, prob=0.8, futility=0.05, looks=[15, 40, 90], best=best)
    assert design.outcomes(0.33).success == close(wins)


@pytest.mark.parametrize("prior", [ROBUST, xb.Truncated(xb.Normal(0.3, 0.1), 0, 1)])
def test_two_arms_take_any_prior_and_a_margin(prior):
    sizes, chances = [(20, 25), (45, 50)], []
    u, weights = np.polynomial.legendre.leggauss(200)
    pieces = [(0.05 * (u + 1), 0.05 * weights), (0.1 + 0.45 * (u + 1), 0.45 * weights)]
    p, weights = map(np.concatenate, zip(*pieces, strict=True))
    for control_size, size in sizes:
        belief = weights * prior.pdf(p) * stats.binom.pmf(np.arange(control_size + 1)[:, None], control_size, p)
        y = np.arange(size + 1)
        chances.append(belief / belief.sum(axis=1)[:, None] @ stats.beta.sf(p[:, None] - 0.1, y + 1, size - y + 1))
    wins, _ = swept(binomial_gains(sizes, (0.4, 0.42)), [p > 0.9 for p in chances], [p < 0 for p in chances])
    design = xb.Design(FLAT, control=xb.BinomialModel(prior=prior), margin=-0.1, prob=0.9, looks=sizes)
    assert design.outcomes(0.42, control=0.4).success == close(wins)


def test_normal_looks_match_the_joint_normal_of_their_scores():
    model, z = xb.NormalModel(sigma=3), special.ndtri(0.975)
    first, second = z - 0.8 * np.sqrt(20) / 3, z - 0.8 * np.sqrt(50) / 3
    rho = np.sqrt(20 / 50)
    late = integrate.quad(
        lambda u: stats.norm.pdf(u) * stats.norm.sf(second, rho * u, np.sqrt(1 - rho**2)), -12, first, epsabs=1e-14
    )[0]
    one = xb.Design(model, threshold=1e6, prob=0.975, looks=[20, 50])
    two = xb.Design(model, control=model, margin=0.2, prob=0.975, looks=[(30, 60), (75, 150)])
    assert one.outcomes(1e6 + 0.8).success == close([stats.norm.sf(first), late], 1e-9)
    assert two.outcomes(6.0, control=5.0).success == close([stats.norm.sf(first), late])
    assert one.boundaries().success - 1e6 == close(z * 3 / np.sqrt([20, 50]), 1e-9)


def test_peeking_matches_armitage_mcpherson_and_rowe():
    """With 5 looks at a two-sided 5%, a true null is rejected 14.2% of the time."""
    found = xb.Design(xb.NormalModel(sigma=1), threshold=0, prob=0.975, futility=0.025, looks=range(1, 6))
    assert 2 * found.prob_success(0) == close(0.142, 5e-4)


@pytest.mark.parametrize(
    "priors",
    [
        (xb.Normal(0, 0.1), xb.Normal(0, 5)),
        (xb.Normal(0, 5), xb.Normal(0.3, 0.1)),
        (xb.Mixture([xb.Normal(0, 0.2), xb.Normal(0, 2)], [0.8, 0.2]), xb.Normal(0, 2)),
    ],
)
def test_normal_arms_with_priors_match_simulation(priors):
    control, model = (xb.NormalModel(sigma=1, prior=prior) for prior in priors)
    design = xb.Design(model, control=control, prob=0.9, futility=0.2, looks=[10, 20])
    rng, runs = np.random.default_rng(1), 200_000
    totals, running, wins = 0.0, np.ones(runs, dtype=bool), []
    for n in (10, 20):
        totals = totals + rng.normal([[3.0], [5.0]], np.sqrt(10), (2, runs))
        before, after = (normal_parts(prior, total / n, n) for prior, total in zip(priors, totals, strict=True))
        chance = sum(v * w * special.ndtr((b - a) / np.sqrt(s + t)) for v, a, s in before for w, b, t in after)
        wins.append(np.mean(running & (chance > 0.9)))
        running &= (chance <= 0.9) & (chance >= 0.2)
    assert design.outcomes(0.5, control=0.3).success == close(wins, 4 * 0.5 / np.sqrt(runs))


@pytest.mark.parametrize(
    "prior", [lambda at: None, lambda at: xb.Mixture([xb.Discrete({at: 1}), xb.Normal(at, 2)])], ids=["flat", "null"]
)
def test_a_huge_mean_costs_no_digits(prior):
    def chances(at):
        model, looks = xb.NormalModel(sigma=1, prior=prior(at)), [1e6, 2e6]
        one, two = xb.Design(model, threshold=at, looks=looks), xb.Design(KNOWN, control=model, looks=looks[:1])
        return one.prob_success(at + 2**-8), two.prob_success(at + 2**-8, control=at)

    assert chances(1e9) == close(chances(0.0), 1e-10)


def normal_parts(prior, mean, n):
    """The weight, mean and variance of each part of the posterior."""
    parts = list(zip(prior.weights, prior.components, strict=True)) if isinstance(prior, xb.Mixture) else [(1, prior)]
    weights = [w * stats.norm.pdf(mean, p.mu, np.sqrt(p.sigma**2 + 1 / n)) for w, p in parts]
    return [
        (w / sum(weights), (p.mu / p.sigma**2 + n * mean) / (p.sigma**-2 + n), 1 / (p.sigma**-2 + n))
        for w, (_, p) in zip(weights, parts, strict=True)
    ]


def test_a_cauchy_prior_puts_the_boundary_where_the_posterior_crosses():
    model = xb.NormalModel(sigma=2, prior=xb.Cauchy(0, 0.3))
    design = xb.Design(model, threshold=0, looks=[10, 40])
    for n, mean in zip([10, 40], design.boundaries().success, strict=True):
        assert model.update(mean=mean, n=n).prob(above=0) == close(0.95)


def test_a_web_sized_design_matches_simulation():
    rng, runs, looks = np.random.default_rng(2), 40_000, 1075 * np.arange(1, 21)
    a, b = rng.binomial(1075, [[[0.19]], [[0.195]]], (2, runs, 20)).cumsum(axis=2) + 1.0
    z = (b - a) / np.sqrt((a * (looks + 2 - a) + b * (looks + 2 - b)) / (looks + 3))
    found = xb.Design(FLAT, control=FLAT, looks=looks).prob_success(0.195, control=0.19)
    assert found == close((z > special.ndtri(0.95)).any(axis=1).mean(), 4 * 0.5 / np.sqrt(runs))


def test_a_million_an_arm_is_nearly_normal_and_fits_in_little_memory():
    looks = 200_000 * np.arange(1, 6)
    tracemalloc.start()
    found = xb.Design(FLAT, control=FLAT, looks=looks).prob_success(0.19, control=0.19)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert found == close(xb.Design(xb.NormalModel(sigma=1), threshold=0, looks=looks).prob_success(0), 1e-4)
    assert peak < 50e6


@pytest.mark.parametrize("looks", [[40], [40, 400], [2000, 5000]])
def test_arrays_of_true_values_agree_with_one_at_a_time(looks):
    design = xb.Design(FLAT, control=FLAT, looks=looks, futility=0.1)
    values, controls = np.array([0.0, 0.62, 1.0]), np.array([[0.6], [0.0]])
    each = [[design.prob_success(value, control=control) for value in values] for control in controls[:, 0]]
    assert design.prob_success(values, control=controls) == close(np.array(each))
    assert each[1] == close([0, 1, 1])


@pytest.mark.parametrize("looks", [[60], [20, 40, 60]])
@pytest.mark.parametrize("truth", [xb.Beta(4, 6), ROBUST, stats.truncnorm(-2, 3, 0.4, 0.2)])
def test_a_distribution_of_true_values_is_averaged_over(looks, truth):
    u, weights = np.polynomial.legendre.leggauss(80)
    p = (u + 1) / 2
    weights = weights / 2 * truth.pdf(p)
    one = xb.Design(FLAT, threshold=0.3, looks=looks)
    two = xb.Design(FLAT, control=FLAT, looks=looks)
    assert one.prob_success(truth) == close(weights @ one.prob_success(p), 1e-10)
    both = weights @ two.prob_success(p, control=p[:, None]) @ weights
    assert two.prob_success(truth, control=truth) == close(both, 1e-10)


def test_normal_assurance_has_a_closed_form():
    design = xb.Design(xb.NormalModel(sigma=2), control=xb.NormalModel(sigma=2), looks=[50])
    error = 2 * np.sqrt(2 / 50)
    expected = stats.norm.sf(special.ndtri(0.95) * error, 1.0, np.sqrt(error**2 + 0.5**2 + 0.3**2))
    assert design.prob_success(xb.Normal(3, 0.5), control=xb.Normal(2, 0.3)) == close(expected)


def test_predictive_probability_of_phase1b():
    model = xb.BinomialModel(prior=xb.Beta(0.6, 0.4))
    design = xb.Design(model, threshold=0.6, prob=0.9, looks=[23, 40])
    assert design.predictive_prob((16, 23)) == close(0.5655589, 1e-7)
    assert design.predictive_prob(model.update(successes=16, trials=23)) == design.predictive_prob((16, 23))
    assert (design.predictive_prob((28, 40)), design.predictive_prob((27, 40))) == (1, 0)


@pytest.mark.parametrize(("control", "seen"), [((4, 15), (9, 20)), ((9, 30), (9, 20)), ((4, 15), (19, 40))])
def test_predictive_probability_with_two_arms(control, seen):
    design = xb.Design(FLAT, control=FLAT, prob=0.9, looks=[(30, 40)])
    first, second = (
        stats.betabinom.pmf(np.arange(end + 1) - k, end - n, k + 1, n - k + 1)
        for (k, n), end in ((control, 30), (seen, 40))
    )
    assert design.predictive_prob(seen, control=control) == close(first @ (beats(30, 40) > 0.9) @ second)


def test_predictive_probability_under_improper_priors():
    model = xb.NormalModel(sigma=2)
    design = xb.Design(model, control=model, prob=0.975, looks=[100])
    z = 0.7 / (2 * np.sqrt(2 / 40))
    expected = special.ndtr((z - special.ndtri(0.975) * np.sqrt(0.4)) / np.sqrt(0.6))
    assert design.predictive_prob(model.update(mean=1.7, n=40), control=(1.0, 40)) == close(expected)
    design = xb.Design(POISSON, threshold=1, looks=[30])
    rest = stats.nbinom.sf(design.boundaries().success[0] - 17, 16.5, 12.5 / 30)
    assert design.predictive_prob(POISSON.update([7, 9], exposure=[5, 7.5])) == close(rest)


def test_calibration_finds_the_level_of_pocock():
    """Pocock (1977): five looks at a two-sided 5% need z > 2.413."""
    design = xb.Design(xb.NormalModel(sigma=1), threshold=0, looks=range(1, 6)).calibrated(0.025)
    assert special.ndtri(design.prob) == close(2.413, 1e-3)
    assert 0.0249 < design.prob_success(0) <= 0.025


def test_summaries_say_what_the_numbers_are():
    design = xb.Design(FLAT, threshold=0.3, futility=0.1, looks=[20, 40, 60])
    assert "first count that stops" in repr(design)
    assert design.outcomes(0.45).summary()["prob_stop"].sum() == close(1)
    assert len(design.outcomes([0.3, 0.4]).summary()) == 2
    assert pickle.loads(pickle.dumps(design)).prob_success(0.4) == design.prob_success(0.4)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"looks": 20}, "must be a list"),
        ({"looks": []}, "must be a list"),
        ({"looks": [(20, 40)]}, "must be a list"),
        ({"looks": [20, 20]}, "must rise"),
        ({"looks": [20.5]}, "whole number"),
        ({"looks": range(1, 2000)}, "at most 1,000"),
        ({"threshold": 30}, "from 0 to 1"),
        ({"threshold": None}, "either threshold"),
        ({"margin": 0.1}, "for two arms"),
        ({"prob": 95}, "below 1"),
        ({"prob": [0.9, 0.95, 0.99]}, "one for each"),
        ({"futility": 0.99}, "not be above prob"),
        ({"best": "up"}, "'max'"),
        ({"threshold": None, "control": POISSON}, "one kind of data"),
        ({"model": xb.NormalModel()}, "sigma given"),
        ({"model": xb.NormalModel(mu=0.5)}, "sigma given"),
        ({"model": xb.ExponentialModel()}, "sigma given"),
        ({"model": xb.BinomialModel(prior=xb.Uniform(0, 0.25))}, "rules out"),
    ],
)
def test_bad_designs_are_refused(changes, message):
    with pytest.raises(UsageError, match=message):
        xb.Design(**{"model": FLAT, "threshold": 0.3, "looks": [20, 40]} | changes)


def test_bad_questions_are_refused():
    one, two = xb.Design(FLAT, threshold=0.3, looks=[20]), xb.Design(FLAT, control=FLAT, looks=[1e10, 1e11])
    for ask, message in [
        (lambda: one.prob_success(1.2), "from 0 to 1"),
        (lambda: one.prob_success(0.4, control=0.3), "one arm"),
        (lambda: one.predictive_prob((5, 21)), "past its last look"),
        (lambda: one.predictive_prob((12, 10)), "from 0 to 10"),
        (lambda: two.prob_success(0.4), "needs control="),
        (lambda: two.prob_success(0.4, control=0.4), "too large"),
    ]:
        with pytest.raises(UsageError, match=message):
            ask()
    with pytest.raises(ImproperError):
        xb.Design(POISSON, threshold=1, looks=[5]).prob_success(POISSON.prior)
