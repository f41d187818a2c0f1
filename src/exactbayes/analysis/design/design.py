"""A study's rule, fixed before the data, and what follows from it."""

from __future__ import annotations

import math
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from exactbayes.analysis.design import checks, interim, tables
from exactbayes.analysis.design.arms import Arm, SettledArm, arm_of
from exactbayes.analysis.design.results import Boundaries, Outcomes
from exactbayes.analysis.design.rule import Rule
from exactbayes.analysis.design.searches import least_prob
from exactbayes.analysis.design.study import Study
from exactbayes.analysis.design.truths import Truths
from exactbayes.distributions.arguments import checked, direction, finite, fraction
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.mixture import Atom
from exactbayes.errors import UsageError
from exactbayes.inference import Model
from exactbayes.inference.model import single
from exactbayes.numerics.elementwise import Array, Real, quiet, real
from exactbayes.output import Result, Table

NOTHING = Atom.unchecked(value=0.0)


class Design(Result):
    """A study that looks at its data one or more times, and succeeds once the posterior is sure enough.

    With one arm it succeeds at the first look where P(parameter > `threshold`) > `prob`. With two, `model` is the
    treatment's and `control` the control's, and the probability is P(treatment - control > `margin`). Where lower
    is better, `best="min"` asks for the probability of being below. With `futility`, the study gives up at a look
    where the probability is under that. Either level may be a list, with one for each look.

    `looks` lists the size so far at each look: trials, exposure or observations. With two arms each entry is one
    size for both, or a (control, treatment) pair.

    >>> from exactbayes import BinomialModel
    >>> design = Design(BinomialModel(), threshold=0.3, prob=0.95, looks=[20, 40, 60])
    >>> design.boundaries().success
    array([10., 17., 24.])
    >>> round(design.prob_success(0.45), 6)
    0.853264
    """

    def __init__(
        self,
        model: Model[Any],
        *,
        looks: Any,
        threshold: float | None = None,
        control: Model[Any] | None = None,
        margin: float = 0.0,
        prob: Any = 0.95,
        futility: Any = None,
        best: str = "max",
    ) -> None:
        self.model, self.control, self.threshold, self.best = model, control, threshold, best
        self.margin = single(finite, "margin", margin)
        rule = self._rule()
        checks.require_open(rule, tables.claim(self))
        sizes = checks.sizes(looks, rule.treatment, self.arms)
        wins = checks.levels("prob", prob, sizes.shape[1])
        quits = None if futility is None else checks.levels("futility", futility, len(wins))
        if quits is not None and (quits > wins).any():
            raise UsageError(f"futility is {spelled(real(futility))}, but it may not be above prob")
        self.study = Study(rule, sizes, wins, quits)

    def _rule(self) -> Rule:
        treatment, sign = arm_of(self.model), direction(self.best)
        if (self.threshold is None) == (self.control is None):
            raise UsageError("give either threshold=, for one arm, or control=, the model of a second arm")
        if self.control is None:
            if self.margin:
                raise UsageError("margin= is for two arms; with one, move the threshold")
            self.threshold = single(partial(checks.parameter, arm=treatment), "threshold", self.threshold)
            return Rule(SettledArm(treatment.model, NOTHING), treatment, self.threshold, sign)
        control = arm_of(self.control)
        if self.control.family is not self.model.family:
            raise UsageError(f"the arms must have one kind of data, not {self.model.name} and {self.control.name}")
        return Rule(control, treatment, self.margin, sign)

    @property
    def arms(self) -> int:
        return 1 if self.control is None else 2

    @property
    def arm(self) -> Arm:
        """The treatment's, or the only one."""
        return self.study.rule.treatment

    @property
    def sizes(self) -> Array:
        """A row for each arm, the treatment's last, and a column for each look."""
        return self.study.sizes[-self.arms :]

    @property
    def looks(self) -> Array:
        """The size at each look: with two arms, a (control, treatment) row for each."""
        return self.study.sizes[1] if self.control is None else self.study.sizes.T

    @property
    def prob(self) -> Real:
        """The level for success: one number, unless it differs by look."""
        return _collapsed(self.study.prob)

    @property
    def futility(self) -> Real | None:
        return None if self.study.futility is None else _collapsed(self.study.futility)

    def prob_success(self, value: Any, control: Any = None) -> Real:
        """The probability of success at any look, where `value` is the truth, and `control` the control's.

        Each is a number, an array (which gives a power curve) or a distribution (which is averaged over).
        """
        return self.outcomes(value, control).prob_success

    def outcomes(self, value: Any, control: Any = None) -> Outcomes:
        """How the study ends, look by look, and its expected size. True values are as for `prob_success`."""
        truths, shape = self._truths(value, control)
        if not math.prod(shape):
            raise UsageError("there are no true values; give at least one")
        success, futility = self.study.endings(truths).reshape(2, *shape, -1)
        futility[..., -1] = 0.0  # the last look ends the study in any case
        return Outcomes(self, truths, success, futility)

    @quiet
    def boundaries(self, control: Any = None) -> Boundaries:
        """The data that stop the study at each look: the first count that succeeds, and the last that is futile.

        With two arms they are the treatment's, given `control`: the control's count or mean, for each look along
        the last axis.
        """
        study, arm = self.study, self.study.rule.control
        self._require_control(control, "the control's count or mean")
        given = 0.0 if control is None else finite("control", control)
        if np.shape(given)[-1:] not in ((), (1,), study.prob.shape) and len(study.prob) > 1:
            raise UsageError(f"the last axis of control must have one value, or {len(study.prob)}: one a look")
        if arm.is_whole:
            checked("control", given, "a whole number of 0 or more", lambda x: (x >= 0) & (x % 1 == 0))
        x, look = np.broadcast_arrays(given, np.arange(len(study.prob)))
        possible = x <= arm.possible(study.sizes[0, look]).upper
        ends = np.full((2, *x.shape), math.nan)
        ends[0, possible] = study.boundary(x[possible], look[possible])
        if study.futility is not None and (early := possible & (look < len(study.prob) - 1)).any():
            ends[1, early] = study.boundary(x[early], look[early], futile=True)
        return Boundaries(ends[0], ends[1], None if control is None else x)

    def predictive_prob(self, seen: Any, control: Any = None) -> float:
        """Mid-study: the probability that the rule is met at the last look, if the study runs on to it.

        Each arm's data so far are a posterior, or a pair: (successes, trials), (events, exposure) or (mean, n).
        """
        self._require_control(control, "the control's data so far")
        return interim.predictive_prob(self.study, (self.control, self.model), (control, seen))

    def calibrated(self, false_wins: float, control: float | None = None) -> Design:
        """This design with the least `prob` at which it succeeds at most this often when there is no effect.

        With two arms, `control` is the control's true value, and the treatment's is that plus the margin.
        """
        rate = single(fraction, "false_wins", false_wins)
        null, shape = self._truths(self.null(control), control)
        if shape:
            raise UsageError("control must be one number, the control's true value")
        calibrated, prob = copy(self), least_prob(self.study, null, rate)
        calibrated.study = replace(self.study, prob=np.full(len(self.looks), prob))
        return calibrated

    def null(self, control: Real | None = None) -> Real:
        """The true value at which a success is a false win: the threshold, or the control's plus the margin."""
        self._require_control(control, "the control's true value")
        if control is None:
            return self.threshold
        value = finite("control", control) + self.margin
        return checks.parameter("the control's true value plus the margin", value, self.arm)

    def summary(self) -> Table:
        """The rule in words, and a row for each look. `outcomes(...).summary()` adds the probabilities."""
        return tables.of_design(self)

    def _require_control(self, control: Any, what: str) -> None:
        if control is None and self.control is not None:
            raise UsageError(f"this design has two arms, so it needs control=, {what}")
        if control is not None and self.control is None:
            raise UsageError("this design has one arm, so it takes no control=")

    def _truths(self, value: Any, control: Any) -> tuple[Truths, tuple[int, ...]]:
        """The true values with any arrays as columns, and the shape that they had."""
        self._require_control(control, "the control's true value")
        rule = self.study.rule
        given = (
            NOTHING if control is None else checks.truth("the control's true value", control, rule.control),
            checks.truth("the true value", value, rule.treatment),
        )
        try:
            shape = np.broadcast_shapes(*(truth.batch_shape for truth in given))
        except ValueError:
            raise UsageError("the two arms' arrays of true values have unequal lengths") from None
        return Truths(*(x.flattened(shape)[:, None] if x.batch_shape else x for x in given)), shape


def _collapsed(levels: Array) -> Real:
    return float(levels[0]) if (levels == levels[0]).all() else levels
