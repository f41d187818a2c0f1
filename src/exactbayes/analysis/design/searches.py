"""The least size, or the least level, at which a design meets a target."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from exactbayes.analysis.design.checks import SUREST
from exactbayes.analysis.design.study import Study
from exactbayes.analysis.design.truths import Truths
from exactbayes.errors import UsageError
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.on_use import special
from exactbayes.numerics.roots import first_whole

AIMS = 5  # steps along a straight line, before the search by whole numbers


@quiet
def first_reaching(
    excess: Callable[[float], float], start: float, lower: float, upper: float, aim: Callable[[float, float], float]
) -> float:
    """A whole number whose `excess` is 0 or more where the last one's is not, or `upper + 1` if there is none.

    Each excess is costly. `aim(k, excess)` says where it would be 0 if all were smooth and Normal.
    """
    known = cache(excess)
    k = last = min(max(math.ceil(start), lower), upper)
    for _ in range(AIMS):
        last, k = k, min(max(math.ceil(aim(k, known(k))), lower), upper)
        if abs(k - last) <= 1:
            break

    def reaches(k: Array) -> Array:
        return np.asarray(k > upper or known(float(k)) >= 0)

    return first_whole(reaches, k, abs(k - last) / 4, lower, upper + 1)


def probit(p: float) -> float:
    return float(np.clip(special.ndtri(p), -7.0, 7.0))


def least_prob(study: Study, null: Truths, rate: float) -> float:
    """The least level that holds false wins to `rate`, with as many decimals as give four digits of that."""
    if rate < 1e3 * SUREST:
        raise UsageError(f"false_wins is {rate:g}, but it must be at least {1e3 * SUREST:g}")
    units = 10.0 ** (3 - math.floor(math.log10(rate)))
    floor = 0.0 if study.futility is None else study.futility.max()

    def excess(k: float) -> float:
        tried = replace(study, prob=np.full(len(study.prob), k / units))
        return probit(rate) - probit(tried.endings(null)[0].sum())

    def aim(k: float, excess: float) -> float:
        return units * special.ndtr(probit(k / units) - excess)

    found = first_reaching(excess, units * study.prob[-1], max(math.ceil(floor * units), 1), units - 1, aim)
    if found == units:
        raise UsageError(
            f"no level up to {1 - 1 / units:.12g} holds false wins to {rate:g}: the prior decides too much. Use a"
            " weaker one, or a later first look"
        )
    return found / units
