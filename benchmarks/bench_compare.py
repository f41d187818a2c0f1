"""A/B/n tests."""

import json
import sys

import numpy as np
from bayesian_testing.experiments import BinaryDataTest
from harness import EXACTBAYES, Process, Race

import exactbayes as xb

MODEL = xb.BinomialModel(prior=xb.Beta(0.5, 0.5))
PEER = "bayesian-testing"
NOISE = {"rtol": 0.0, "atol": 0.025}  # the peer samples


def ours(successes, trials):
    """P(best), the loss and each arm's interval."""
    post = MODEL.update(successes=successes, trials=trials, each_row=True)
    result = xb.compare(post)
    return [list(result.prob_best.values()), list(result.expected_loss.values()), *post.interval()]


def peers(successes, trials):
    test = BinaryDataTest()
    for arm, (hits, total) in enumerate(zip(successes, trials, strict=True)):
        test.add_variant_data_agg(str(arm), int(total), int(hits))
    rows = test.evaluate(seed=1)
    return np.array([(row["prob_being_best"], row["expected_loss"], *row["credible_interval"]) for row in rows]).T


def ours_in_one_call(successes, trials):
    arms = {arm: MODEL.update(successes=successes[arm], trials=trials[arm], each_row=True) for arm in (0, 1)}
    result = xb.compare(arms)
    return [[result.prob_best[arm], result.expected_loss[arm], *arms[arm].interval()] for arm in arms]


def peers_one_by_one(successes, trials):
    return np.transpose([peers(*experiment) for experiment in zip(successes.T, trials.T, strict=True)])


def experiments(size, rng, fewest, most):
    trials = np.tile(rng.integers(fewest, most, size), (2, 1))
    return rng.binomial(trials, rng.uniform(0.05, 0.3, size)), trials


def sampled_lift(successes, trials, rng):
    a, b = rng.beta(successes + 0.5, trials - successes + 0.5, (20_000, 2)).T
    return np.quantile(b / a - 1, [0.025, 0.975])


def races():
    rng = np.random.default_rng(4)
    for work, data, target in (
        ("One experiment", ([100, 123], [1000, 1000]), 30),
        ("One experiment, small counts", ([0, 3], [20, 25]), 6),
        ("20 arms", (rng.binomial(5_000, 0.1, 20), np.full(20, 5_000)), 6),
        ("1,000 arms", (rng.binomial(5_000, 0.1, 1_000), np.full(1_000, 5_000)), 6),
    ):
        yield Race(work, PEER, lambda data=data: ours(*data), lambda data=data: peers(*data), target, **NOISE)
    for work, sizes, target in (("", (2_000, 200_000), 500), (", small counts", (10, 200), 100)):
        data, more = experiments(2_000, rng, *sizes), experiments(20_000, rng, *sizes)
        yield Race(
            f"2,000 experiments in one call{work}",
            PEER,
            lambda data=data: ours_in_one_call(*data),
            lambda data=data: peers_one_by_one(*data),
            target,
            ten_times=lambda more=more: ours_in_one_call(*more),
            **NOISE,
        )
    for work, (successes, trials) in (
        ("One lift interval", experiments(1, rng, 5_000, 200_000)),
        ("One lift interval, small counts", np.array([[[12], [7]], [[60], [65]]])),
        ("2,000 lift intervals", experiments(2_000, rng, 5_000, 200_000)),
    ):
        arms = dict(enumerate(map(xb.Beta, successes + 0.5, trials - successes + 0.5)))
        yield Race(
            work,
            "20,000 NumPy draws",
            lambda arms=arms: np.transpose(xb.compare(arms).lift(1).interval()),
            lambda s=successes, n=trials: [sampled_lift(*experiment, rng) for experiment in zip(s.T, n.T, strict=True)],
            target=2,
            **NOISE,
        )
    script = (
        "from bayesian_testing.experiments import BinaryDataTest as T; t = T(); t.add_variant_data_agg('A', 1000, 100);"
        "t.add_variant_data_agg('B', 1000, 123); print(t.evaluate()[1]['prob_being_best'])"
    )
    command = "compare", "binomial", "--successes", "100,123", "--trials", "1000,1000", "--format", "json"
    yield Race(
        "CLI: `compare`, with the lift",
        f"a {PEER} script",
        Process(EXACTBAYES, *command, parse=lambda output: json.loads(output)["table"][1]["prob_best"]),
        Process(sys.executable, "-c", script, parse=float),
        **NOISE,
    )
