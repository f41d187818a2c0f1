"""Changepoints.

We give the whole offline answer; fast-bocpd gives only its forward pass, so the two are not compared in value.
"""

from functools import partial

import fast_bocpd
import numpy as np
from harness import Race

import exactbayes as xb

POINTS, FEWER, SEGMENT = 50_000, 10_000, 250
PEER = "fast-bocpd"


def levels(draw, points=POINTS):
    return np.repeat(draw(size=points // SEGMENT), SEGMENT)


def peer(model, series):
    detector = fast_bocpd.BOCPD(model, fast_bocpd.ConstantHazard(SEGMENT), max_run_length=1000)
    return detector.batch_update(series)


def ours(model, series):
    return xb.changepoints(model, series, expected_length=SEGMENT).locations


def online(model, series):
    monitor = xb.ChangeMonitor(model, expected_length=SEGMENT)
    monitor.observe(series)
    return monitor.prob_changed(within=10)


def one_at_a_time(model, series):
    monitor = xb.ChangeMonitor(model, expected_length=SEGMENT)
    for value in series.tolist():
        monitor.observe(value)
        changed = monitor.prob_changed(within=10)
    return changed


def races():
    rng = np.random.default_rng(0)
    steps, noise = rng.normal(levels(partial(rng.normal, 0, 3))), rng.normal(size=10 * FEWER)
    normal = xb.NormalModel(prior=xb.NormalInverseGamma(0, 0.1, 1, 1)), fast_bocpd.GaussianNIG(0, 0.1, 1, 1)
    poisson = xb.PoissonModel(prior=xb.Gamma(2, rate=0.2)), fast_bocpd.PoissonGamma(2, 0.2)
    bernoulli = xb.BernoulliModel(), fast_bocpd.BernoulliBeta(1, 1)

    def race(work, models, series, way=ours, target=3, **more):
        sides = partial(way, models[0], series), partial(peer, models[1], series)
        return Race(work, PEER, *sides, target=target, rtol=None, **more)

    yield race(
        "50,000 Normal points, segments of 250",
        normal,
        steps,
        target=20,
        ten_times=partial(ours, normal[0], np.tile(steps, 10)),
    )
    yield race("10,000 of them, online in one batch", normal, steps[:FEWER], online)
    yield race("2,000 of them, online one at a time", normal, steps[:2_000], one_at_a_time, target=None)
    yield race("10,000 Normal points, no change", normal, noise[:FEWER], ten_times=partial(ours, normal[0], noise))
    yield race("10,000 Poisson counts", poisson, rng.poisson(levels(partial(rng.gamma, 2, 5), FEWER)))
    yield race("10,000 Bernoulli outcomes", bernoulli, rng.binomial(1, levels(rng.random, FEWER)))
