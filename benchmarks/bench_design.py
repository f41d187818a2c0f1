"""Planning a study, beside a vectorised simulation of a million tests.

The simulation is spared the posterior: it judges each look by the Normal approximation to it.
"""

import numpy as np
from harness import Race
from scipy import special

import exactbayes as xb

TESTS = 1_000_000
NOISE = 4 * 0.5 / np.sqrt(TESTS)
FLAT = xb.BinomialModel()


def exact(size, looks, control, treatment):
    design = xb.Design(FLAT, control=FLAT, prob=0.95, looks=size // looks * np.arange(1, looks + 1))
    return design.prob_success(treatment, control=control)


def simulated(size, looks, control, treatment):
    rng, step = np.random.default_rng(0), size // looks
    a, b, won = np.ones(TESTS), np.ones(TESTS), np.zeros(TESTS, dtype=bool)
    for n in step * np.arange(1, looks + 1) + 2:
        a += rng.binomial(step, control, TESTS)
        b += rng.binomial(step, treatment, TESTS)
        won |= b - a > special.ndtri(0.95) * np.sqrt((a * (n - a) + b * (n - b)) / (n + 1))
    return won.mean()


def race(work, size, *rest, target=None):
    return Race(
        work,
        "NumPy simulation",
        lambda: exact(size, *rest),
        lambda: simulated(size, *rest),
        target,
        rtol=0.0,
        atol=NOISE,
        ten_times=lambda: exact(10 * size, *rest),
    )


def races():
    yield race("Power: 21,500 an arm, 1 look", 21_500, 1, 0.1902, 0.19971)
    yield race("False wins: 21,500 an arm, 20 looks", 21_500, 20, 0.1902, 0.1902, target=10)
    yield race("False wins: 1,000,000 an arm, 20 looks", 1_000_000, 20, 0.1902, 0.1902)
