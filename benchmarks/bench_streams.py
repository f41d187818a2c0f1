"""Streams: 5,000 rounds of Thompson sampling on 10 arms."""

import numpy as np
from harness import Race
from river import bandit, proba

import exactbayes as xb

ARMS = list(range(10))
LUCK = np.random.default_rng(0).random(5_000).tolist()
RATES = {
    "rates from 10% to 50%": np.linspace(0.1, 0.5, 10).tolist(),
    "equal rates, so that every arm stays in play": [0.1] * 10,
}


def ours(rates):
    live, won = xb.BernoulliModel().stream(arms=ARMS, rng=0), 0
    for luck in LUCK:
        arm = live.choose()
        live.observe(reward := luck < rates[arm], arm=arm)
        won += reward
    return won


def river(rates):
    policy, won = bandit.ThompsonSampling(proba.Beta(), seed=0), 0
    for luck in LUCK:
        arm = policy.pull(ARMS)
        policy.update(arm, reward := luck < rates[arm])
        won += reward
    return won


def races():
    for name, rates in RATES.items():  # the two draw differently, so their winnings agree only roughly
        yield Race(f"Choose and observe, {name}", "river", lambda r=rates: ours(r), lambda r=rates: river(r), 4, 0.05)
