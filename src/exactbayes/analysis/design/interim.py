"""Mid-study, the rest of a study is a study too: today's posteriors are its priors and its true values."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from exactbayes.analysis.design.arms import Arm, SettledArm
from exactbayes.analysis.design.rule import TIE
from exactbayes.analysis.design.study import Study
from exactbayes.analysis.design.truths import Truths
from exactbayes.distributions import Distribution
from exactbayes.distributions.arguments import checked, finite
from exactbayes.distributions.batch import spelled
from exactbayes.errors import UsageError
from exactbayes.inference import Model, Posterior, routes
from exactbayes.statistics import Stats


class Rest(NamedTuple):
    """What is still to come for one arm."""

    arm: Arm
    truth: Distribution
    size: float


def predictive_prob(study: Study, models: tuple[Any, Any], seen: tuple[Any, Any]) -> float:
    """`models` and `seen` are the control's, or None, and the treatment's."""
    control = Rest(study.rule.control, study.rule.control.prior, 1.0)
    if models[0] is not None:
        control = _rest(study.rule.control, models[0], seen[0], study.sizes[0, -1])
    treatment = _rest(study.rule.treatment, models[1], seen[1], study.sizes[1, -1])
    rule = replace(study.rule, control=control.arm, treatment=treatment.arm)
    if isinstance(treatment.arm, SettledArm):
        if isinstance(control.arm, SettledArm):
            return float(rule.prob(0.0, 0.0, np.ones(2)) > study.prob[-1] + TIE)
        rule, control, treatment = rule.swapped(), treatment, control
    rest = Study(rule, np.array([[control.size], [treatment.size]]), study.prob[-1:])
    return float(rest.endings(Truths(control.truth, treatment.truth))[0, 0, 0])


def _rest(arm: Arm, model: Model[Any], seen: Any, planned: float) -> Rest:
    prior, truth, size = _so_far(arm, model, seen)
    truth._require_proper()
    if size > planned * (1 + 1e-12):
        raise UsageError(f"an arm has reached {size:,.12g}, which is past its last look at {planned:,.12g}")
    if size > planned * (1 - 1e-12):
        return Rest(SettledArm(arm.model, prior), truth, 1.0)
    return Rest(replace(arm, prior=prior), truth, planned - size)


def _so_far(arm: Arm, model: Model[Any], seen: Any) -> tuple[Distribution, Distribution, float]:
    """The posterior under the design's prior, the one that predicts the rest of the data, and the size so far."""
    if isinstance(seen, Posterior):
        if seen.model.family is not model.family or seen.model.settings != model.settings:
            raise UsageError(f"the design is for {model!r}, but the posterior is of {seen.model!r}")
        if seen.dist.batch_shape:
            raise UsageError("give one group's posterior for each arm, such as post['B'], control=post['A']")
        return routes.posterior(model, model.prior, seen.stats), seen.dist, _size(model, seen.stats)
    pair = finite("the data so far", seen)
    if np.shape(pair) != (2,):
        raise UsageError(f"the data so far are {spelled(pair)}; give a posterior, or the pair ({arm.noun}, size)")
    size = checked("the size so far", pair[1], arm.sizes.rule, arm.sizes.allows)
    if arm.is_whole:
        most = arm.possible(size).upper
        rule = f"a whole number from 0 to {spelled(most)}"
        checked("the count so far", pair[0], rule, lambda x: 0 <= x <= most and x % 1 == 0)
    now = arm.posterior(float(pair[0]), size)
    return now, now, size


def _size(model: Model[Any], stats: Stats) -> float:
    """What the data add to a prior's worth: their trials, exposure or observations."""
    prior = model.default_prior()
    return model.conjugate_worth(model.conjugate_update(prior, stats)) - model.conjugate_worth(prior)
