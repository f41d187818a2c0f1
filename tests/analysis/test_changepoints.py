"""Changepoints against enumeration, a plain quadratic recursion and published series."""

import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from laws.case import all_cases, taken
from numpy.testing import assert_allclose
from pytest import approx
from scipy import special

import exactbayes as xb
from exactbayes.analysis.changes import many

# British coal-mining disasters a year from 1851 (Jarrett, 1979).
COAL = [
    int(count)
    for count in "45410434063340263354531441553425223421322111130010110031"
    "03220111010100021000110233112111124200014000100000100101"
]
NORMAL = xb.NormalModel(prior=xb.NormalInverseGamma(0, 0.1, 2, 1))
SUITED = [case for case in all_cases() if case.model.has_independent_rows and case.model.has_closed_evidence]
every_model = pytest.mark.parametrize("case", SUITED, ids=repr)


def steps(seed, means, length):
    return np.repeat(means, length) + np.random.default_rng(seed).normal(size=len(means) * length)


def enumerated(model, rows, n, expected_length):
    """Every segmentation, as the set of its changes, with its posterior probability."""
    pairs = itertools.combinations(range(n + 1), 2)
    evidence = {(a, b): model.update(**taken(rows, slice(a, b))).log_evidence() for a, b in pairs}
    cuts = [c for k in range(n) for c in itertools.combinations(range(1, n), k)]
    logs = [
        sum(evidence[ends] for ends in itertools.pairwise((0, *c, n)))
        + len(c) * math.log(1 / expected_length)
        + (n - 1 - len(c)) * math.log(1 - 1 / expected_length)
        for c in cuts
    ]
    return dict(zip(cuts, special.softmax(logs), strict=True))


def unpruned(y, prior, expected_length):
    """P(change) at each index by the textbook recursions, on the textbook evidence of a Normal."""
    n, odds = len(y), -math.log(expected_length - 1)
    evidence = np.full((n + 1, n + 1), -np.inf)
    for start in range(n):
        gaps, m = y[start:] - prior.mu, np.arange(1, n - start + 1)
        shape = prior.shape + m / 2
        scale = prior.scale + (np.cumsum(gaps**2) - np.cumsum(gaps) ** 2 / (prior.count + m)) / 2
        before = prior.shape * math.log(prior.scale) - special.gammaln(prior.shape) + math.log(prior.count) / 2
        after = shape * np.log(scale) - special.gammaln(shape) + np.log(prior.count + m) / 2
        evidence[start, start + 1 :] = before - after + odds
    forward, backward = np.zeros(n + 1), np.zeros(n + 1)
    for at in range(1, n + 1):
        forward[at] = np.logaddexp.reduce(forward[:at] + evidence[:at, at])
        backward[n - at] = np.logaddexp.reduce(backward[n - at + 1 :] + evidence[n - at, n - at + 1 :])
    return np.append(0.0, np.exp(forward + backward - forward[n])[1:-1])


@pytest.fixture
def tiny_blocks(monkeypatch):
    monkeypatch.setattr(many, "BLOCK", 3)
    monkeypatch.setattr(many, "HELD", 1)


@every_model
@pytest.mark.parametrize("mixed", [False, True])
def test_every_model_equals_an_enumeration(case, mixed, tiny_blocks):
    n, rows = 8, case.rows(1, 8)
    model = case.fit(case.rows(1, 40)).model
    model = model.replace(prior=xb.Mixture([model.prior, case.other_prior], [0.6, 0.4])) if mixed else model
    chances = enumerated(model, rows, n, 2.5)
    found = xb.changepoints(model, **rows, expected_length=2.5)
    assert_allclose(found.prob, [sum(p for c, p in chances.items() if at in c) for at in range(n)], rtol=1e-9)
    assert chances[tuple(found.locations)] == approx(max(chances.values()), rel=1e-9)
    assert len(found.summary()) % (len(found.locations) + 1) == 0

    one = xb.changepoints(model, **rows, max_changes=1)
    singles = np.array([0, *(chances[at,] for at in range(1, n))])
    assert_allclose(one.prob, singles / singles.sum(), rtol=1e-9)
    assert one.bayes_factor == approx(singles.sum() / chances[()] * 1.5 / (n - 1), rel=1e-9)

    monitor = xb.ChangeMonitor(model, expected_length=2.5)
    for part in (slice(1), slice(1, 2), slice(2, n)):
        monitor.observe(**taken(rows, part))
    assert monitor.prob_changed(within=3) == approx(sum(p for c, p in chances.items() if c and c[-1] >= n - 3))


@every_model
def test_every_model_has_a_weak_prior(case):
    rows, model = case.rows(2, 90), case.model.replace(prior=None)
    found = xb.changepoints(model, **rows)
    weak, default = found.model.update(**rows), model.update(**rows)
    assert np.all(np.abs(weak.mean() - default.mean()) < 0.2 * default.std())
    assert np.all((found.prob >= 0) & (found.prob <= 1))


@pytest.mark.parametrize("case", [case for case in all_cases() if all(case is not other for other in SUITED)], ids=repr)
def test_other_models_are_refused(case):
    with pytest.raises(xb.UsageError, match="changepoints need"):
        xb.changepoints(case.model, **case.rows(1, 8))


@pytest.mark.parametrize("held", [1, many.HELD])
def test_pruning_keeps_the_exact_answer(held, monkeypatch):
    monkeypatch.setattr(many, "HELD", held)
    y = steps(0, [0, 4, 3.6, -2, -2, 0, 9], 130)
    y[500] += 9
    y[many.BLOCK * 3 + len(y) % many.BLOCK - 1] -= 8  # an outlier just before a pruning
    found = xb.changepoints(NORMAL, y, expected_length=100)
    assert_allclose(found.prob, unpruned(y, NORMAL.prior, 100), atol=1e-9)
    assert 0 < found.pruned < 1e-8


def test_coal():
    found = xb.changepoints(xb.PoissonModel(prior=xb.Gamma(1, rate=1)), COAL, max_changes=1)
    assert found.locations.tolist() == [1892 - 1851]
    assert found.prob[[41, 40]] == approx([0.245020, 0.184760], abs=5e-7)
    assert found.segments.mean() == approx([3.047619, 0.902778], abs=5e-7)
    earliest, latest = found.windows(0.9)
    runs = [(b - a, a, b) for a in range(42) for b in range(41, 112) if found.prob[a : b + 1].sum() >= 0.9]
    assert (*earliest, *latest) == min(runs)[1:]


@pytest.mark.parametrize("max_changes", [None, 1])
@pytest.mark.parametrize(("scale", "shift"), [(1e-6, 0), (1, 1e9), (-1e100, 0), (1e-100, 0)])
def test_units_do_not_matter(scale, shift, max_changes):
    y = steps(1, [0, 2], 70) + 1e9 - 1e9
    plain, moved = (xb.changepoints(xb.NormalModel(), x, max_changes=max_changes) for x in (y, y * scale + shift))
    assert moved.locations.tolist() == plain.locations.tolist() == [approx(70, abs=2)]
    assert_allclose(moved.prob, plain.prob, atol=1e-8)


def test_a_small_change_is_found_beside_a_huge_one():
    y = steps(2, [0, 1e6, 1e6 + 3], 100)
    for model in (xb.NormalModel(), xb.NormalModel(sigma=1)):
        assert xb.changepoints(model, y).locations == approx([100, 200], abs=2)
    waits = np.random.default_rng(0).exponential(np.repeat([1e4, 1, 6], 100))
    assert xb.changepoints(xb.ExponentialModel(), waits).locations == approx([100, 200], abs=4)


def test_a_change_of_slope_and_one_of_correlation_in_any_units():
    x, noise = np.random.default_rng(0).normal(size=(2, 200))
    y = np.repeat([1, -1], 100) * x + noise / 3
    for model, inputs in (
        (xb.LinearModel(), lambda x, y: {"x": x, "y": y}),
        (xb.MultivariateNormalModel(), lambda x, y: {"y": np.c_[x, y]}),
    ):
        plain, moved = (xb.changepoints(model, **inputs(*xy)) for xy in ((x, y), (x * 1e-6, y + 1e9)))
        assert moved.locations.tolist() == plain.locations.tolist() == [approx(100, abs=2)]
        assert_allclose(moved.prob, plain.prob, atol=1e-5)  # adding 1e9 rounds y itself by 1e-7


def test_huge_counts_that_change_at_every_row():
    y = np.tile([1e9, 2e9], 50)
    assert xb.changepoints(xb.PoissonModel(), y).prob[1:] == approx(1.0)


def test_a_very_vague_prior_still_finds_a_slow_change():
    model = xb.NormalModel(sigma=1, prior=xb.Normal(0, 1e20))
    assert xb.changepoints(model, steps(3, [0, 0.8], 700)).locations == approx([700], abs=15)


@pytest.mark.parametrize("y", [steps(4, [0], 1500), np.full(100, 7.1), np.zeros(100)])
def test_noise_and_constants_have_no_change(y):
    for settings in ({"expected_length": 100}, {"max_changes": 1}):
        found = xb.changepoints(xb.NormalModel(), y, **settings)
        assert not len(found.locations)
        assert "no change" in found.summary().conclusion


def test_the_cap_is_reported_and_an_uncertain_change_does_not_hide_the_next():
    y = steps(5, [0, 0.25, 0.25, 0.6], 1500)
    found = xb.changepoints(xb.NormalModel(sigma=1), y, max_starts=40)
    assert found.locations == approx([1500, 4500], abs=150)
    assert 0.1 < found.pruned <= 1
    assert any("max_starts" in note for note in found.summary().notes)


def test_missing_values_keep_their_places():
    y = steps(6, [0, 5], 20)
    gappy = np.insert(y, [0, 5, 20, 40], np.nan)
    plain, found = xb.changepoints(NORMAL, y), xb.changepoints(NORMAL, gappy)
    assert found.locations.tolist() == [23]
    assert_allclose(found.prob, np.insert(plain.prob, [0, 5, 20, 40], 0.0))
    assert_allclose(found.values["y"], gappy)
    assert found.segments.skipped == 4
    assert_allclose(found.segments[1].mean(), NORMAL.update(y[20:]).mean())


def test_times_given_as_values_order_the_rows():
    found = xb.changepoints(NORMAL, [5.1, None, 0.1, 5.2, 0.0, 99], time=[2003, 2002, 2001, 2004, 2000, None])
    assert found.times.tolist() == [2000, 2001, 2002, 2003, 2004]
    assert_allclose(found.prob, xb.changepoints(NORMAL, [0.0, 0.1, None, 5.1, 5.2]).prob)
    assert found.summary()["start"].tolist() == [2000, 2003]
    assert found.segments.skipped == 2


def test_known_levels_and_impossible_data():
    model = xb.BernoulliModel(prior=xb.Discrete({0: 0.5, 1: 0.5}))
    assert xb.changepoints(model, [0] * 70 + [1] * 70 + [0]).locations.tolist() == [70, 140]
    with pytest.raises(xb.DataError, match="impossible"):
        xb.changepoints(model, [0, 1, 0], max_changes=1)


@pytest.mark.parametrize(
    ("model", "keywords", "message"),
    [
        (NORMAL, {"expected_length": 1}, "expected_length is 1"),
        (NORMAL, {"expected_length": [2, 3]}, "expected_length"),
        (NORMAL, {"max_changes": 2}, "max_changes is 2"),
        (NORMAL, {"max_starts": 0}, "max_starts is 0"),
        (NORMAL, {"y": [1.0, None]}, "two or more"),
        (NORMAL, {"y": [1.0, math.inf]}, "inf at index 1"),
        (xb.NormalModel(), {"y": [1e200, -1e200, 3.0]}, "too large|none can be scaled"),
        (xb.NormalModel(sigma=1, prior=xb.Cauchy(0, 1)), {}, "closed-form"),
        (xb.PoissonModel(prior=xb.Gamma([1, 2], rate=1)), {}, "one prior"),
        (NORMAL, {"time": [1, 2]}, "time has 2 values"),
        (xb.LinearModel(prior=xb.GPrior(shape=1, scale=1)), {"x": [1, 2, 4]}, "g-prior depends"),
        (xb.NormalModel, {}, "must be a model"),
    ],
)
def test_refusals(model, keywords, message):
    with pytest.raises(ValueError, match=message):
        xb.changepoints(model, **{"y": [1.0, 2.0, 3.0]} | keywords)


def test_a_monitor_gives_one_answer_however_the_rows_arrive():
    y = steps(7, [1e9, 1e9 + 3], 45)[:50]
    batch, single = (xb.ChangeMonitor(xb.NormalModel(), expected_length=100) for _ in range(2))
    assert single.prob_changed(5) == single.n == single.posterior().n == 0
    batch.observe(y)
    for at, value in enumerate(y):
        single.observe(value)
        single = pickle.loads(pickle.dumps(single))
        assert at != 44 or single.prob_changed(10) < 0.05
    with pytest.raises(xb.DataError):
        single.observe([1e9, math.inf])
    single.observe([None])
    single.observe(math.nan)
    assert single.prob_changed(10) == approx(batch.prob_changed(10), rel=1e-9)
    assert single.prob_changed(10) > 0.99
    (start,) = xb.changepoints(single.model, y, expected_length=100).locations
    assert (single.n, single.start) == (50, start)
    assert start == approx(45, abs=1)
    assert single.posterior().dist.scale == approx(single.model.update(y[start:]).dist.scale)


def test_a_monitor_holds_rows_until_they_give_a_scale():
    x, y = np.random.default_rng(0).normal(size=(2, 40))
    batch, single = (xb.ChangeMonitor(xb.LinearModel(), expected_length=100) for _ in range(2))
    batch.observe(y=y, x=x)
    for at in range(40):
        single.observe(y=y[at], x=x[at])
    assert (single.n, single.prob_changed(10)) == (40, approx(batch.prob_changed(10)))


def test_a_monitor_stays_small_and_counts_every_thread():
    monitor = xb.ChangeMonitor(NORMAL, expected_length=250, max_starts=50)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(monitor.observe, np.split(steps(8, [0], 5120), 10)))
    assert (monitor.n, monitor.start) == (5120, 0)
    assert len(pickle.dumps(monitor)) < 6000
    assert monitor.pruned > 0


def test_a_change_that_is_hard_to_date_is_not_called_none():
    rng = np.random.default_rng(8)
    found = xb.changepoints(xb.NormalModel(sigma=1), y=np.r_[rng.normal(0, 1, 1000), rng.normal(0.2, 1, 1000)])
    assert not len(found.locations)
    assert "hard to date" in found.summary().conclusion
