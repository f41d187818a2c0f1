"""Updates and intervals."""

import numpy as np
from conjugate.distributions import Beta, Gamma
from conjugate.models import binomial_beta, poisson_gamma
from harness import Race

import exactbayes as xb

MODEL = xb.BinomialModel()


def ours(successes, trials):
    return MODEL.update(successes=successes, trials=trials, each_row=np.ndim(trials) > 0).interval()


def peers(successes, trials):
    return binomial_beta(n=trials, x=successes, prior=Beta(1, 1)).dist.interval(0.95)


def repeating_counts(size, rng):
    trials = rng.geometric(1 / 120, size)
    return rng.binomial(trials, rng.beta(8, 24, size)), trials


def distinct_counts(size, rng):
    trials = rng.integers(1_000, 10_000_000, size)
    return rng.binomial(trials, rng.uniform(0.01, 0.6, size)), trials


def tiny_counts(size, rng):
    trials = rng.integers(0, 6, size)
    return rng.binomial(trials, 0.3), trials


def races():
    rng = np.random.default_rng(2)
    yield Race(
        "One update and its interval",
        "conjugate-models",
        lambda: MODEL.update(successes=7, trials=10).interval(),
        lambda: peers(7, 10),
        target=30,
    )
    for work, draw, target in (
        ("1,000,000 groups of count data", repeating_counts, 15),
        ("1,000,000 groups, no two alike", distinct_counts, 4),
        ("1,000,000 groups of tiny counts", tiny_counts, 15),
    ):
        data, more = draw(1_000_000, rng), draw(10_000_000, rng)
        yield Race(
            work,
            "conjugate-models",
            lambda data=data: ours(*data),
            lambda data=data: peers(*data),
            target,
            rtol=1e-8,  # the peer's own error at 999 successes
            ten_times=lambda more=more: ours(*more),
        )
    exposure = rng.lognormal(3, 2, 1_000_000)
    events, poisson = rng.poisson(exposure / 10), xb.PoissonModel(prior=xb.Gamma(1, rate=1))
    yield Race(
        "1,000,000 skewed Poisson groups",
        "conjugate-models",
        lambda: poisson.update(events, exposure=exposure, each_row=True).interval(),
        lambda: poisson_gamma(x_total=events, n=exposure, prior=Gamma(1, 1)).dist.interval(0.95),
        target=15,
    )
    yield from output_races(*repeating_counts(1_000_000, rng))


def output_races(successes, trials):
    from exactbayes.output.formats import csv_pieces, json_pieces

    def table():
        return MODEL.update(successes=successes, trials=trials, each_row=True).summary()

    made = table()
    for name, write in (
        ("Printing", made.to_text),
        ("CSV of", lambda: sum(map(len, csv_pieces(made)))),
        ("JSON of", lambda: sum(map(len, json_pieces(made, {})))),
    ):
        yield Race(f"{name} 1,000,000 groups", "computing their summary", write, table, target=1 / 3, rtol=None)
