"""Streams: observing, forgetting, choosing and resuming."""

import pickle
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import exactbayes as xb

COIN = xb.BernoulliModel()


def play(live, rounds, seed=0, rates=(0.2, 0.4, 0.5)):
    chosen = []
    for luck in np.random.default_rng(seed).random(rounds):
        chosen.append(arm := live.choose())
        live.observe(luck < rates[arm], arm=arm)
    return chosen


def test_an_empty_stream_is_the_prior_and_a_snapshot_stays_put():
    live = xb.BernoulliModel(prior=xb.Beta(2, 3)).stream()
    before = live.posterior()
    live.observe(1)
    live.observe([1, None, 0])
    live.observe([])
    assert before.dist == xb.Beta(2, 3)
    assert (live.posterior().dist, live.posterior().skipped) == (xb.Beta(4, 4), 1)


def test_costly_statistics_survive_many_single_rows():
    counts = np.random.default_rng(0).poisson(3, 700)
    model = xb.PoissonModel(prior=xb.Gamma(1, rate=1))
    live = model.stream()
    for count in counts:
        live.observe(count)
    assert live.posterior().log_likelihood(2.5) == pytest.approx(stats.poisson.logpmf(counts, 2.5).sum(), rel=1e-12)


def test_digits_survive_a_large_offset():
    noise = np.random.default_rng(0).integers(-1000, 1000, 500) / 1024
    live = xb.NormalModel().stream()
    for value in 1e9 + noise:
        live.observe(value)
    assert live.posterior().dist.scale == pytest.approx(noise.var() * len(noise) / 2, rel=1e-11)


@pytest.mark.parametrize("half_life", [None, 3])
@pytest.mark.parametrize(
    "bad",
    [
        {"y": 2, "arm": "A"},
        {"y": [1, 0, 2], "arm": "A"},
        {"y": 1, "arm": "C"},
        {"y": [1, 0], "arm": ["A", "C"]},
        {"y": [1, 0], "arm": ["A"]},
        {"y": 1},
        {"z": 1, "arm": "A"},
    ],
)
def test_a_refused_observation_changes_nothing(bad, half_life):
    live = COIN.stream(arms=["A", "B"], half_life=half_life)
    live.observe(1, arm="A")
    before = live.posterior()
    with pytest.raises(ValueError):
        live.observe(**bad)
    assert (live.posterior().dist, live.posterior().data.used) == (before.dist, 1)


def test_threads_lose_nothing():
    live = xb.PoissonModel(prior=xb.Gamma(1, rate=1)).stream(arms=range(3), rng=0)

    def work(_):
        for _ in range(1_500):
            live.observe(2, arm=live.choose())
        return live.posterior()

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            snapshots = list(pool.map(work, range(4)))
    finally:
        sys.setswitchinterval(interval)
    assert live.posterior().n.sum() == 6_000
    assert all((post.stats.events == 2 * post.n).all() for post in snapshots)


def test_data_fade_towards_the_prior_which_stays():
    live = xb.BernoulliModel(prior=xb.Beta(20, 80)).stream(half_life=10)
    live.observe([1] * 8, time=0)
    live.advance(20)
    assert live.posterior().dist == xb.Beta(22, 80)
    live.advance(1e9)
    assert live.posterior().dist == xb.Beta(20, 80)


def test_every_arm_fades_with_each_row_of_the_stream():
    live = COIN.stream(arms=["A", "B"], half_life=2)
    live.observe(1, arm="A")
    live.observe([0, 0], arm="B")
    assert live.posterior()["A"].dist == xb.Beta(1.5, 1)


def test_late_rewards_count_by_when_they_happened():
    rng = np.random.default_rng(1)
    y, times, arms = rng.poisson(2, 40), rng.uniform(0, 30, 40), rng.choice(["A", "B"], 40)
    model = xb.PoissonModel()
    expected = model.update(y, by=arms, weights=0.5 ** ((times.max() - times) / 7))
    singly, together = (model.stream(arms=["A", "B"], half_life=7) for _ in range(2))
    for count, time, arm in zip(y, times, arms, strict=True):
        singly.observe(count, arm=arm, time=time)
        singly.choose()
    together.observe(y, arm=arms, time=times)
    for live in (singly, together):
        np.testing.assert_allclose(live.posterior().interval(), expected.interval(), rtol=1e-12)


@pytest.mark.parametrize("half_life", [timedelta(days=1), np.timedelta64(24, "h"), pd.Timedelta("1D")])
def test_timestamps_of_any_kind(half_life):
    live = COIN.stream(half_life=half_life)
    live.observe(1, time=datetime(2024, 3, 1, tzinfo=UTC))
    live.observe([1, 1], time=np.array(["2024-03-02", "2024-03-04"], dtype="M8[D]"))
    live.observe(1, time="2024-03-03T02:00:00+02:00")
    live.observe(pd.DataFrame({"y": [0], "at": pd.to_datetime(["2024-03-03"])}), y="y", time="at")
    assert live.posterior().dist == xb.Beta(1 + 1 / 8 + 1 / 4 + 1 + 1 / 2, 1.5)


def test_a_clock_is_never_guessed():
    by_rows, by_time = COIN.stream(half_life=5), COIN.stream(half_life=5)
    by_rows.observe(1)
    by_time.observe(1, time=3)
    for live, time, words in [
        (by_rows, 3, "count of rows"),
        (by_time, None, "needs its time"),
        (by_time, datetime(2024, 1, 1), "timedelta"),
        (by_time, float("nan"), "missing"),
        (by_time, [4, 5], "shape"),
    ]:
        with pytest.raises(ValueError, match=words):
            live.observe(1, time=time)
    assert by_rows.posterior().n == by_time.posterior().n == 1


@pytest.mark.parametrize("best", ["max", "min"])
def test_arms_are_chosen_as_often_as_they_are_best(best):
    live = COIN.stream(arms=["C", "A", "B"], rng=0, best=best)
    live.observe([1, 1, 0, 1, 0, 0, 0], arm=list("AAABBBC"))
    draws = stats.beta([1, 3, 2], [2, 2, 3]).rvs((200_000, 3), random_state=0)
    simulated = np.bincount(draws.argmax(1) if best == "max" else draws.argmin(1)) / len(draws)
    shares, seen = xb.traffic_shares(live), Counter(live.choose() for _ in range(20_000))
    np.testing.assert_allclose(list(shares.values()), simulated, atol=0.004)
    assert stats.chisquare([seen[arm] for arm in shares], [20_000 * x for x in shares.values()]).pvalue > 1e-3


def test_no_draw_outlives_its_posterior():
    live = COIN.stream(arms=["A", "B"], rng=0)
    for _ in range(50):
        live.choose()
    live.observe([1] * 500 + [0] * 500, arm=["A"] * 500 + ["B"] * 500)
    assert {live.choose() for _ in range(200)} == {"A"}


def test_tied_draws_favour_no_arm():
    live = xb.BernoulliModel(prior=xb.Discrete({0.2: 0.9, 0.6: 0.1})).stream(arms=["A", "B"], rng=0)
    assert 900 < sum(live.choose() == "A" for _ in range(2_000)) < 1_100


def test_the_best_arm_wins_and_a_seed_repeats():
    chosen = play(COIN.stream(arms=range(3), rng=7), 3_000)
    assert chosen[-1_000:].count(2) > 850
    assert chosen == play(COIN.stream(arms=range(3), rng=7), 3_000) != play(COIN.stream(arms=range(3), rng=8), 3_000)


def test_improper_arms_are_tried_until_they_are_proper():
    live = xb.NormalModel().stream(arms=["A", "B"], rng=0)
    assert {live.choose() for _ in range(30)} == {"A", "B"}
    live.observe([100.0, 101.0], arm="A")
    live.observe(0.0, arm="B")
    assert {live.choose() for _ in range(30)} == {"B"}
    assert xb.traffic_shares(live) == {"A": 0.0, "B": 1.0}
    live.observe(1.0, arm="B")
    assert xb.traffic_shares(live)["A"] > 0.99


def test_arms_join_on_the_way():
    live = COIN.stream(arms=[], rng=0)
    assert live.posterior().groups == []
    with pytest.raises(xb.UsageError, match="no arm"):
        live.choose()
    live.add_arm("old")
    live.observe([0] * 200, arm="old")
    live.add_arm("new")
    assert (live.choose(), live.posterior()["new"].dist) == ("new", xb.Beta(1, 1))
    for label in ("new", " new ", "", None, ("a", "b"), ["a"]):
        with pytest.raises(xb.UsageError):
            live.add_arm(label)
    assert live.arms == ["old", "new"]


def test_an_array_prior_follows_the_order_of_the_arms():
    live = xb.BernoulliModel(prior=xb.Beta([90, 10], [10, 90])).stream(arms=["Z", "A"], rng=0)
    for each in (live, pickle.loads(pickle.dumps(live))):
        assert (each.choose(), each.posterior()["Z"].dist) == ("Z", xb.Beta(90, 10))


def test_a_regression_learns_its_columns_from_the_first_row():
    x, y = np.random.default_rng(0).normal(size=(9, 2)), np.arange(9.0)
    live = xb.LinearModel().stream()
    with pytest.raises(xb.UsageError, match="columns="):
        live.posterior()
    for row, value in zip(x, y, strict=True):
        live.observe(value, x=row)
    np.testing.assert_allclose(live.posterior().mean(), np.linalg.lstsq(np.c_[np.ones(9), x], y)[0], rtol=1e-10)


@pytest.mark.parametrize("half_life", [None, 200])
@pytest.mark.parametrize("kind", [np.random.PCG64, np.random.MT19937, np.random.Philox, np.random.SFC64])
def test_a_saved_run_resumes_as_if_it_had_never_stopped(kind, half_life, tmp_path):
    steady, stopped = (COIN.stream(range(3), half_life, np.random.Generator(kind(1))) for _ in range(2))
    assert play(steady, 200) == play(stopped, 200)
    stopped.save(tmp_path / "live.parquet")
    resumed = xb.load(tmp_path / "live.parquet")
    assert play(steady, 300, seed=1) == play(resumed, 300, seed=1)
    np.testing.assert_allclose(resumed.posterior().mean(), steady.posterior().mean(), rtol=1e-13)


def test_a_stream_counts_nothing_twice(tmp_path):
    (path := tmp_path / "day.csv").write_text("y,variant\n1,A\n0,B\n")
    live = COIN.stream(arms=["A", "B"])
    live.observe(path, y="y", by="variant")
    earlier = live.posterior()
    live.save(tmp_path / "live.parquet")
    with pytest.raises(xb.DataError, match="already counted"):
        xb.load(tmp_path / "live.parquet").observe(path, y="y", by="variant")
    live.observe(1, arm="A")
    with pytest.raises(xb.DataError, match="already counted"):
        xb.merge([earlier, live.posterior()])
