"""Designs and plans as tables that explain themselves."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.distributions import Distribution
from exactbayes.distributions.batch import spelled
from exactbayes.distributions.mixture import Atom
from exactbayes.inference.summary import model_text, prior_text, subject
from exactbayes.numerics.elementwise import Real
from exactbayes.output import Field, Table
from exactbayes.output.fields import Style, count, level_text, number

if TYPE_CHECKING:
    from exactbayes.analysis.design.design import Design
    from exactbayes.analysis.design.results import Boundaries, Outcomes, Plan, WidthPlan


def claim(design: Design) -> str:
    """What the study sets out to show."""
    side = ">" if design.best == "max" else "<"
    if design.threshold is not None:
        return f"{subject(design.model)} {side} {spelled(design.threshold)}"
    if design.margin:
        return f"treatment - control {side} {spelled(design.margin)}"
    return f"treatment {side} control"


def of_design(design: Design) -> Table:
    if design.control is not None:
        words = "The boundaries depend on the control's data: see boundaries(control=)."
        return _explained(design, _look_fields(design), words)
    return _explained(design, _look_fields(design, design.boundaries()), _reading(design))


def of_looks(outcomes: Outcomes) -> Table:
    design = outcomes.design
    fields = [
        *_look_fields(design, outcomes.boundaries),
        Field("prob_success", outcomes.success, "probability", "P(success)"),
    ]
    if design.futility is not None:
        fields.append(Field("prob_futility", outcomes.futility, "probability", "P(futility)"))
    fields.append(Field("prob_stop", outcomes.stop, "probability", "P(stop)"))
    words = (
        f"{_given(outcomes)}, the study succeeds {_often(outcomes.prob_success)} of the time, and its size is"
        f" {count(outcomes.expected_n)} on average. {_reading(design)}"
    )
    return _explained(design, fields, words, prob_success=outcomes.prob_success, expected_n=outcomes.expected_n)


def of_cases(outcomes: Outcomes) -> Table:
    design, chances = outcomes.design, outcomes.prob_success
    names = ("control", "treatment" if design.arms == 2 else design.model.parameters[0])
    truths = [(name, truth) for name, truth in zip(names, outcomes.truths, strict=True) if truth.batch_shape]
    fields = [
        *(Field(name, truth.mean(), "number") for name, truth in truths),
        Field("prob_success", chances, "probability", "P(success)"),
        Field("expected_n", outcomes.expected_n, "count", "expected n"),
    ]
    words = f"The study succeeds from {_often(chances.min())} to {_often(chances.max())} of the time."
    return _explained(design, fields, words)


def of_plan(plan: Plan) -> Table:
    design, looks = plan.design, len(plan.design.looks)
    fields = [
        Field("n_per_arm", plan.n_per_arm, "count", "n per arm"),
        Field("n_total", plan.n_total, "count", "n in total"),
        Field("looks", looks, "count"),
        Field("prob", np.ravel(plan.prob)[-1], "probability", "level"),
        Field("power", plan.power, "probability"),
        Field("false_wins", plan.false_wins, "probability", "false wins"),
        Field("expected_n", plan.effect.expected_n, "count", "expected n"),
    ]
    total = count(plan.n_total)
    size = total if design.arms == 1 else f"{count(plan.n_per_arm)} an arm ({total} in total)"
    over_looks = f", over its {looks} looks" if looks > 1 else ""
    words = (
        f"{_given(plan.effect)}, a study of {size} succeeds {_often(plan.power)} of the time."
        f" {_given(plan.null)}, it wins falsely {_often(plan.false_wins)} of the time{over_looks}."
    )
    return _explained(design, fields, words, _plan_notes(plan))


def of_width(plan: WidthPlan) -> Table:
    interval = f"{level_text(plan.level)} interval"
    fields = [
        Field("n_per_arm", plan.n_per_arm, "count", "n"),
        Field("width", plan.width, "number", f"expected width of the {interval}"),
    ]
    words = (
        f"If the true {subject(plan.model)} is {_truth(plan.truth)}, the {interval} after {plan.n_per_arm:,}"
        f" {plan.model.worth_unit} is {number(plan.width)} wide on average."
    )
    heading = [("Model", model_text(plan.model)), ("Prior", prior_text(plan.model, None))]
    about = {"model": plan.model.name, "prior": repr(plan.model.prior), "level": plan.level}
    return Table(fields, None, heading, about, words)


def _plan_notes(plan: Plan) -> list[str]:
    notes, looks = [], len(plan.design.looks)
    if plan.target is not None:
        sizes = f"size with {looks} equal looks" if looks > 1 else "size"
        power = f"a power of {level_text(plan.target)}"
        if plan.tried_from is None:
            notes.append(f"This is the least {sizes} that has {power}.")
        else:
            notes.append(f"This {sizes} has {power}, and smaller ones, down to {plan.tried_from:,}, do not.")
        if plan.design.arm.is_whole:
            notes[-1] += " With counts, power rises in a sawtooth, so a slightly larger size can have less."
    if plan.false_wins > max(2 * (1 - np.min(plan.prob)), 0.05):
        cause = "Each look is another chance of a false win" if looks > 1 else "The prior leans towards success"
        notes.append(f"{cause}. To hold false wins to a rate, give false_wins= (--false-wins).")
    return notes


def _look_fields(design: Design, boundaries: Boundaries | None = None) -> list[Field]:
    names = ["n"] if design.arms == 1 else ["n_control", "n_treatment"]
    fields = [Field("look", np.arange(1, len(design.looks) + 1), "count")]
    fields += [Field(name, n, "count", name.replace("_", " ")) for name, n in zip(names, design.sizes, strict=True)]
    if boundaries is None:
        return fields
    style: Style = "count" if design.arm.is_whole else "number"
    above, below = (">=", "<=") if design.arm.is_whole else (">", "<")
    winning, losing = (above, below) if design.best == "max" else (below, above)
    if boundaries.control is not None:
        fields.append(Field("control", boundaries.control, style, f"if control {design.arm.noun}"))
    fields.append(Field("success", boundaries.success, style, f"success at {winning}"))
    if design.futility is not None:
        fields.append(Field("futility", boundaries.futility, style, f"futility at {losing}"))
    return fields


def _reading(design: Design) -> str:
    """How to read the boundaries."""
    whose = "the treatment's" if design.arms == 2 else "the"
    if design.arm.is_whole:
        return f"A boundary is {whose} first count that stops the study."
    return f"The study stops once {whose} mean so far is past a boundary."


def _explained(design: Design, fields: Sequence[Field], words: str, notes: Sequence[str] = (), **about: Any) -> Table:
    model, control = design.model, design.control
    rule = f"success if P({claim(design)}) > {spelled(design.prob)}"
    if design.futility is not None:
        rule += f"; futility if it is < {spelled(design.futility)}"
    heading = [("Model", model_text(model)), ("Prior", prior_text(model, None))]
    if control is not None and control != model:
        heading.append(("Control", f"{model_text(control)}, with the prior {prior_text(control, None)}"))
    method = "summation" if design.arm.is_whole else "quadrature"
    facts = {"model": model.name, "prior": repr(model.prior), "method": method, "rule": rule} | about
    return Table(fields, None, [*heading, ("Rule", rule)], facts, words, lambda: list(notes))


def _given(outcomes: Outcomes) -> str:
    control, treatment = map(_truth, outcomes.truths)
    name = f"true {subject(outcomes.design.model)}"
    if outcomes.design.control is None:
        return f"If the {name} is {treatment}"
    if control == treatment and isinstance(outcomes.truths.control, Atom):
        return f"If both arms' {name} is {control}"
    return f"If the control's {name} is {control} and the treatment's is {treatment}"


def _truth(truth: Distribution) -> str:
    return f"{truth.value:.12g}" if isinstance(truth, Atom) else f"drawn from {truth!r}"


def _often(chance: Real) -> str:
    return "over 99.9%" if chance > 0.999 else "under 0.001%" if chance < 1e-5 else f"{100 * chance:#.3g}%"
