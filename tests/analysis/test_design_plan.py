"""Plans, against a scan of every size, and the `plan` verb."""

import json

import numpy as np
import pytest
from click.testing import CliRunner
from scipy import special, stats

import exactbayes as xb
from exactbayes.cli import main
from exactbayes.errors import UsageError

FLAT = xb.BinomialModel()


def test_a_web_test_needs_about_21_500_an_arm():
    found = xb.plan(FLAT, baseline=0.1902, lift=0.05, prob=0.95, power=0.8)
    assert type(found.n_per_arm) is int
    assert found.n_per_arm == pytest.approx(21_500, rel=0.005)
    assert found.n_total == 2 * found.n_per_arm
    assert 0.8 <= found.power < 0.8002
    assert found.false_wins == pytest.approx(0.05, abs=2e-4)


@pytest.mark.parametrize(("threshold", "value"), [(0.3, 0.45), (0.5, 0.6), (0.01, 0.03), (0.2, 0.1)])
def test_one_arm_has_the_least_size_in_spite_of_the_sawtooth(threshold, value):
    def power(n):
        k = np.arange(n + 1)
        above = special.betaincc(k + 1, n - k + 1, threshold)
        return stats.binom.pmf(k, n, value) @ ((above if value > threshold else 1 - above) > 0.95)

    found = xb.plan(FLAT, threshold=threshold, difference=value - threshold)
    assert (found.tried_from is None) == (power(1) < 0.8)  # at 1%, the flat prior wins with no data
    least = next(n for n in range(found.tried_from or 1, 1000) if power(n) >= 0.8)
    assert (found.n_per_arm, found.power) == (least, pytest.approx(power(least)))


@pytest.mark.parametrize("looks", [1, 2])
def test_two_arms_have_the_least_size(looks):
    model = xb.PoissonModel()
    found = xb.plan(model, baseline=2, lift=-0.5, looks=looks)
    sizes = np.arange(1, found.n_per_arm // looks + 1)[:, None] * np.arange(1, looks + 1)
    powers = [xb.Design(model, control=model, looks=n, best="min").prob_success(1, control=2) for n in sizes]
    assert max(powers[:-1]) < 0.8 <= powers[-1]


def test_normal_data_follow_the_textbook_formula():
    model, z = xb.NormalModel(sigma=12), special.ndtri(0.975) + special.ndtri(0.9)
    assert xb.plan(model, baseline=50, lift=0.1, prob=0.975, power=0.9).n_per_arm == np.ceil(2 * (z * 12 / 5) ** 2)
    no_worse = xb.plan(model, baseline=50, difference=0, margin=-2, prob=0.975, power=0.9)
    assert no_worse.n_per_arm == np.ceil(2 * (z * 12 / 2) ** 2)
    assert no_worse.false_wins == pytest.approx(0.025)
    assert xb.plan(model, width=2).n_per_arm == np.ceil((special.ndtri(0.975) * 12) ** 2)


def test_twenty_looks_win_falsely_a_fifth_of_the_time_unless_the_level_rises():
    assert xb.plan(FLAT, baseline=0.19, lift=0.05, n=21_500, looks=20).false_wins == pytest.approx(0.21, abs=0.01)
    held = xb.plan(FLAT, threshold=0.2, lift=0.5, looks=4, false_wins=0.05)
    assert held.false_wins <= 0.05 and held.power >= 0.8
    assert xb.Design(FLAT, threshold=0.2, looks=held.design.looks, prob=held.prob - 1e-5).prob_success(0.2) > 0.05


def test_the_power_curve_rises_through_the_plan():
    found = xb.plan(FLAT, baseline=0.2, lift=0.5)
    values, powers = found.power_curve()
    assert (np.diff(powers) > 0).all()
    assert np.interp([0.2, 0.3], values, powers) == pytest.approx([found.false_wins, found.power])


def test_the_size_for_a_width():
    assert xb.plan(xb.BinomialModel(prior=xb.Beta(5.8012484, 120.5017885)), width=0.02).n_per_arm == 1484
    found, k = xb.plan(xb.PoissonModel(), width=0.5, baseline=3, level=0.9), np.arange(2000)
    before, at = (
        stats.poisson.pmf(k, 3 * n) @ np.diff(stats.gamma.interval(0.9, k + 0.5, scale=1 / n), axis=0)[0]
        for n in (found.n_per_arm - 1, found.n_per_arm)
    )
    assert before > 0.5 >= at == pytest.approx(found.width, rel=1e-10)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"baseline": 0.2, "lift": 0}, "no size gives"),
        ({"baseline": 0.2, "lift": -0.1, "best": "max"}, "no size gives"),
        ({"baseline": 0.2, "lift": 0.1, "margin": 0.05}, "no size gives"),
        ({"baseline": 0.2, "lift": 1e-7}, "needs more than"),
        ({"baseline": 0.01, "difference": 0, "margin": -0.05}, "plus the margin"),
        ({"baseline": 0.9, "lift": 0.2}, "from 0 to 1"),
        ({"baseline": 0.2, "lift": 0.1, "power": 1}, "below 1"),
        ({"baseline": 0.2, "lift": 0.1, "looks": 2.5}, "whole number"),
        ({"baseline": 0.2, "lift": 0.1, "power": 0.9, "n": 100}, "only one"),
        ({"baseline": 0.2, "lift": 0.1, "prob": 0.9, "false_wins": 0.05}, "not both"),
        ({"baseline": 0.2}, "give the effect"),
        ({"width": 0.1, "lift": 0.1}, "takes only"),
        ({"width": 1e-9, "baseline": 0.5}, "needs a size above"),
    ],
)
def test_what_cannot_be_planned_is_refused(arguments, message):
    with pytest.raises(UsageError, match=message):
        xb.plan(FLAT, **arguments)


def test_the_verb_prints_sizes_and_false_wins():
    run = CliRunner().invoke(main, "plan binomial --threshold 30% --difference 15% --looks 20,40,60 --format json")
    (row,) = (answer := json.loads(run.stdout))["table"]
    assert (row["n_per_arm"], row["n_total"]) == (60, 60)
    assert [row["false_wins"], row["power"]] == pytest.approx([0.1136299235, 0.8532635363])
    assert [look["success"] for look in answer["by_look"]["table"]] == [10, 17, 24]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--lift 0", "no size gives"),
        ("--lift 5% --looks 21,500", "one size or two"),
        ("--lift 5% --prior empirical", "plan has none"),
    ],
)
def test_the_verb_refuses_bad_usage(flags, message):
    run = CliRunner().invoke(main, f"plan binomial --baseline 19% {flags}")
    assert run.exit_code == 2 and message in run.output


def test_a_prior_that_meets_the_rule_alone_gives_no_plan():
    with pytest.raises(xb.UsageError, match="false_wins"):
        xb.plan(xb.BinomialModel(), threshold=0.01, difference=0.04)
