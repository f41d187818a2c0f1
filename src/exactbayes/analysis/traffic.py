"""How Thompson sampling divides the traffic."""

from __future__ import annotations

from typing import Any

from exactbayes.analysis.comparison import compare
from exactbayes.errors import UsageError
from exactbayes.inference import Stream


def traffic_shares(stream: Stream) -> dict[Any, float]:
    """The exact probability that `choose` returns each arm: for a router that splits traffic, or as propensities.

    >>> from exactbayes import BernoulliModel
    >>> live = BernoulliModel().stream(arms=["A", "B"])
    >>> live.observe(1, arm="B")
    >>> {arm: round(share, 9) for arm, share in traffic_shares(live).items()}
    {'A': 0.333333333, 'B': 0.666666667}
    """
    if not isinstance(stream, Stream) or not (arms := stream.arms):
        raise UsageError("traffic_shares takes a stream that has arms; for a posterior, use compare(post).prob_best")
    post = stream.posterior()
    estimates = {arm: post[arm].estimate for arm in arms}
    untried = [arm for arm, dist in estimates.items() if not dist.proper] or arms * (len(arms) == 1)
    if untried:
        return dict.fromkeys(arms, 0.0) | dict.fromkeys(untried, 1 / len(untried))
    best = compare(dict(enumerate(estimates.values())), best=stream.best).prob_best
    return {arm: float(best[at]) for at, arm in enumerate(arms)}
