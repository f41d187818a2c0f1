"""How much data makes a credible interval narrow enough, on average."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from exactbayes.analysis.design import checks
from exactbayes.analysis.design.arms import Arm, arm_of
from exactbayes.analysis.design.axes import CELLS
from exactbayes.analysis.design.results import WidthPlan
from exactbayes.analysis.design.searches import first_reaching
from exactbayes.analysis.design.truths import true_range
from exactbayes.distributions import Distribution
from exactbayes.distributions.arguments import fraction, positive
from exactbayes.errors import UsageError
from exactbayes.inference import Model
from exactbayes.inference.model import single
from exactbayes.numerics.elementwise import quiet
from exactbayes.numerics.on_use import special

MOST_INTERVALS = 2e6  # averaged at one size


def plan_width(model: Model[Any], width: float, level: float, baseline: Any) -> WidthPlan:
    arm = arm_of(model)
    width, level = single(positive, "width", width), single(fraction, "level", level)
    truth = _truth(arm, baseline)

    def excess(size: float) -> float:
        return math.log(width / max(expected_width(arm, truth, size, level), 1e-300))

    def aim(size: float, excess: float) -> float:
        return size * math.exp(-2 * max(excess, -5.0))

    spread = 2 * special.ndtri((1 + level) / 2) * arm.data(truth.median(), 1.0).std()
    size = first_reaching(excess, min(spread / width, checks.LARGEST) ** 2, 1, checks.LARGEST, aim)
    if size > checks.LARGEST:
        raise UsageError(f"a width of {width:g} needs a size above {checks.LARGEST:.0e}; ask for a wider one")
    return WidthPlan(model, int(size), expected_width(arm, truth, size, level), level, truth)


@quiet
def expected_width(arm: Arm, truth: Distribution, size: float, level: float) -> float:
    sizes = np.array([float(size)])
    axis = arm.axis(true_range(truth), sizes, sizes / 2)[0]
    if not axis.node_count <= MOST_INTERVALS:
        raise UsageError(
            f"at a size of {size:,.0f}, the data that {truth!r} allows are too many to average over. Give a baseline,"
            " the true value that you expect, or a narrower distribution of it"
        )
    total = 0.0
    for data in np.array_split(axis.nodes, math.ceil(axis.node_count / CELLS)):
        lower, upper = arm.posterior(data, sizes[0]).interval(level)
        total += arm.masses(truth, sizes[0], data, axis.step) @ (upper - lower)
    return float(total)


def _truth(arm: Arm, baseline: Any) -> Distribution:
    if baseline is None and not arm.is_whole and isinstance(arm.prior, arm.model.family):
        baseline = arm.prior._mean()  # under a Normal prior, or a flat one, any data give the same width
    elif baseline is None and not arm.prior.proper:
        raise UsageError(
            f"the width depends on the true value, and the prior {arm.prior!r} predicts none. Give a baseline, the"
            " value that you expect, or a proper prior"
        )
    truth = checks.truth("baseline", arm.prior if baseline is None else baseline, arm)
    if truth.batch_shape:
        raise UsageError("baseline must be one number or one distribution")
    return truth
