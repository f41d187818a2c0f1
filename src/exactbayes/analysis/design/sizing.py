"""The least size that has a given power.

With counts, power rises in a sawtooth. So the search finds one size where it crosses the target, and then tries the
smaller sizes that a tooth could lift over it.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np

from exactbayes.analysis.design import checks, tables
from exactbayes.analysis.design.design import Design
from exactbayes.analysis.design.results import Plan
from exactbayes.analysis.design.searches import first_reaching, probit
from exactbayes.distributions.arguments import direction
from exactbayes.errors import UsageError

LARGEST = 1e9  # size that the search goes up to; more, for counts of rare events
MOST_TRIED = 200  # looks at one arm, in all the smaller designs that are tried
MOST_TRIED_CHEAPLY = 100_000  # with one arm, one look and a conjugate prior
CALIBRATION = 5  # how many designs it costs to find one level


@dataclass
class Sizing:
    """The designs that differ only in their looks, and the true values at which they are judged."""

    make: Callable[..., Design]  # takes looks= and prob=
    value: float
    control: float | None
    prob: Any
    false_wins: float | None

    def design(self, looks: Any) -> Design:
        design = self.make(looks=looks, prob=self.prob)
        if self.false_wins is not None:
            design = design.calibrated(self.false_wins, self.control)
            self.prob = design.prob  # the next calibration starts here
        return design

    def plan(self, design: Design, target: float | None = None, tried_from: int | None = None) -> Plan:
        effect, null = (design.outcomes(x, self.control) for x in (self.value, design.null(self.control)))
        return Plan(design, effect, null, target, tried_from)

    def least(self, target: float, looks: int) -> Plan:
        """Sizes are counted in steps of one row a look."""
        smallest = self.make(looks=np.arange(1, looks + 1), prob=self.prob)
        design = cache(lambda step: self.design(step * np.arange(1, looks + 1)))

        def power(step: float) -> float:
            return design(step).prob_success(self.value, self.control)

        step, doubtful = self._crossing(smallest, power, target)
        affordable = self._affordable(smallest)
        tries = doubtful if doubtful <= affordable else min(affordable // 8, 100)
        tried = step - 1 - np.arange(tries)
        if looks == 1 and self.false_wins is None and tries:
            powers = smallest.study.resized_success(tried, smallest._truths(self.value, self.control)[0])
        else:
            powers = np.array([power(smaller) for smaller in tried])
        # A prior that all but meets the rule gives the tiniest studies any power, and as many false wins.
        tiny_ones_fail = tries == doubtful and (self.false_wins is not None or power(1) < target)
        is_least = tries == step - 1 or tiny_ones_fail
        tried_from = None if is_least else int(tried.min(initial=step - 1)) * looks
        found = self.plan(design(tried[powers >= target].min(initial=step)), target, tried_from)
        if found.false_wins >= target:
            raise UsageError(
                "the prior all but meets the rule by itself, so the smallest study has that power even with no effect."
                " Hold the false wins with false_wins= (--false-wins), or use a prior that doubts the claim"
            )
        return found

    def _crossing(self, like: Design, power: Callable[[float], float], target: float) -> tuple[float, float]:
        """A step that has the power where the last has not, and how many below it might have it all the same."""
        looks, (effect, spread) = len(like.looks), self._effect(like)
        level = float(np.mean(self.prob)) if self.false_wins is None else 1 - self.false_wins
        errors = max(probit(level) + probit(target), 0.5)  # that the effect must span
        most = min(LARGEST / min(spread**2, 1.0) if like.arm.is_whole else math.inf, checks.LARGEST) // looks

        def aim(step: float, excess: float) -> float:
            return step / max(1 + excess / errors, 0.3) ** 2

        step = min(errors * spread / effect, checks.LARGEST) ** 2 / looks
        if step <= most:
            step = first_reaching(lambda step: probit(power(step)) - probit(target), step, 1, most, aim)
        if step > most:
            raise UsageError(
                f"a power of {target:g} needs more than {most * looks:,.0f} an arm, the most that can be planned."
                " Plan for a larger effect, less power or a weaker prior"
            )
        tooth = 2 * math.sqrt(step / looks) / errors / spread  # the steps that are worth one count on a boundary
        return step, min(math.ceil(2 * tooth) + 2, step - 1) if like.arm.is_whole else 0

    def _affordable(self, like: Design) -> int:
        """How many smaller sizes can be tried in a second or so."""
        cost = like.arms * len(like.looks) * (1 if self.false_wins is None else CALIBRATION)
        return MOST_TRIED_CHEAPLY if cost == 1 and isinstance(like.arm.prior, like.model.family) else MOST_TRIED // cost

    def _effect(self, like: Design) -> tuple[float, float]:
        """How far the truth is on the winning side, and the standard error of that from one row an arm."""
        effect = direction(like.best) * (self.value - like.null(self.control))
        if not effect > 0:
            raise UsageError(
                f"no size gives that power: success means {tables.claim(like)}, and with the effect given that is"
                " false. Plan for an effect on the winning side"
            )
        values = [self.value] if self.control is None else [self.value, self.control]
        return effect, math.hypot(*(like.arm.data(value, 1.0).std() for value in values)) or math.sqrt(effect)
