"""Pictures of a study that is being planned."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from exactbayes.analysis.design import Design, Outcomes, Plan, WidthPlan
from exactbayes.analysis.design.arms import arm_of
from exactbayes.analysis.design.width import expected_width
from exactbayes.distributions.arguments import direction
from exactbayes.numerics.elementwise import Array
from exactbayes.numerics.on_use import special
from exactbayes.output.fields import chance, count, level_text
from exactbayes.plot.canvas import (
    BLUE,
    FAINT,
    INK,
    ORANGE,
    annotate,
    canvas,
    legend,
    mark,
    padded,
    require,
    scale,
)
from exactbayes.plot.quantities import parameter


def boundaries(study: Design | Outcomes | Plan, control: float | None = None, *, ax: Axes | None = None) -> Axes:
    """What the data must show at each look for the study to stop, as an observed rate or mean.

    With two arms it is the treatment's less the control's, when the control's data are typical of its true value.
    A plan knows that value; a design needs it as `control`.
    """
    design, control = _design(study, control)
    ends = design.boundaries() if control is None else design.outcomes(control, control).boundaries
    sizes = design.sizes
    per_row = sizes if design.arm.is_whole else np.ones_like(sizes)
    origin = 0.0 if ends.control is None else ends.control / per_row[0]
    success, futility = (end / per_row[-1] - origin for end in ends[:2])
    null = design.margin if design.threshold is None else design.threshold
    ax, quantity, unit = canvas(ax), parameter(design.model), design.model.worth_unit
    limits = padded(np.r_[success, futility, null], 0.15)
    winning, losing = limits[::-1] if design.best == "max" else limits
    entries = [(_boundary(ax, sizes[-1], success, winning, BLUE), "stop: success")]
    if np.isfinite(futility).any():
        entries.append((_boundary(ax, sizes[-1], futility, losing, ORANGE), "stop: futility"))
    entries.append((mark(ax.axhline, null), "no effect"))
    ax.set(xlim=(0, 1.05 * sizes[-1, -1]), ylim=limits)
    scale(ax.xaxis, unit if design.arms == 1 else f"{unit} in the treatment arm")
    name = f"observed {quantity.name}" if design.arms == 1 else "observed treatment less control"
    scale(ax.yaxis, name, quantity.percent, signed=design.arms == 2)
    return legend(ax, entries)


def power(
    study: Design | Outcomes | Plan, values: Any = None, control: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """How often the study succeeds, against the true value. Two arms of a design need the `control`'s too."""
    design, control = _design(study, control)
    planned = [study.effect.truths.treatment.mean()] if isinstance(study, Plan) else []
    if values is None:
        values, chances = _power_curve(design, control, planned)
    else:
        values = np.sort(np.ravel(values))
        chances = design.prob_success(values, control)
    ax, quantity = canvas(ax), parameter(design.model)
    ax.plot(values, chances, color=BLUE, linewidth=1.8)
    rising = direction(design.best)
    for name, x in zip(("no effect", "planned effect"), (design.null(control), *planned), strict=False):
        y = design.prob_success(x, control)
        _point(ax, x, y, f"{name}: {chance(y)}", (rising * 8, -4) if y > 0.5 else (rising * -6, 6))
    ax.set(xlim=padded(values, 0.01), ylim=(0, 1.03))
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    whose = " of the treatment" if design.arms == 2 else ""
    scale(ax.xaxis, f"true {quantity.name}{whose}", quantity.percent)
    scale(ax.yaxis, "chance of success", percent=True)
    return ax


def widths(plan: WidthPlan, *, ax: Axes | None = None) -> Axes:
    """How the interval's expected width falls with the size, around the size that was planned."""
    require(plan, WidthPlan, "a plan for an interval's width")
    sizes = np.unique(np.ceil(plan.n_per_arm * np.geomspace(0.2, 2, 12)))
    expected = [expected_width(arm_of(plan.model), plan.truth, size, plan.level) for size in sizes]
    ax = canvas(ax)
    ax.plot(sizes, expected, color=BLUE, linewidth=1.8)
    _point(ax, plan.n_per_arm, plan.width, f"planned: {count(plan.n_per_arm)}", (8, 4))
    ax.set(xlim=(0, sizes[-1]), ylim=(0, 1.05 * max(expected)))
    scale(ax.xaxis, plan.model.worth_unit)
    scale(ax.yaxis, f"expected width of the {level_text(plan.level)} interval", parameter(plan.model).percent)
    return ax


def _design(study: Design | Outcomes | Plan, control: float | None) -> tuple[Design, float | None]:
    """The design, and the control's true value if it has a control."""
    require(study, (Design, Outcomes, Plan), "a design, its outcomes or a plan for power")
    if isinstance(study, Design):
        study.null(control)  # it refuses a missing or a needless control
        return study, control
    outcomes = study.effect if isinstance(study, Plan) else study
    return study.design, outcomes.control if control is None else control


def _power_curve(design: Design, control: float | None, planned: list[float]) -> tuple[Array, Array]:
    """From a little short of no effect to where success is all but sure, and out to any planned value."""
    null, sizes = design.null(control), design.sizes[:, -1]
    errors = design.arm.data(null, sizes).std() / (sizes if design.arm.is_whole else 1.0)
    error = np.hypot.reduce(errors) or 1 / sizes.min()  # at an end of the range, one count
    ends = np.clip([*(null + direction(design.best) * error * np.array([-1.5, 5.5])), *planned], *design.model.range)
    is_costly = design.arms == 2 and len(design.looks) > 1
    known, fine = (np.linspace(ends.min(), ends.max(), points) for points in (11 if is_costly else 41, 200))
    # As a Normal score, a power curve is nearly straight, so a few points fix the rest.
    scores = special.ndtri(np.clip(design.prob_success(known, control), 1e-6, 1 - 1e-6))
    return fine, special.ndtr(np.interp(fine, known, scores))


def _boundary(ax: Axes, sizes: Array, values: Array, edge: float, colour: str) -> Any:
    """The study stops only at a look, so the region beyond the boundary is a bar at each."""
    ax.vlines(sizes, values, edge, color=colour, alpha=0.25, linewidth=np.clip(150 / len(sizes), 0.8, 9))
    return ax.plot(sizes, values, "o-", color=colour, linewidth=1, markersize=5 if len(sizes) <= 40 else 0)[0]


def _point(ax: Axes, x: float, y: float, words: str, offset: tuple[float, float]) -> None:
    ax.plot(x, y, "o", color=ORANGE, markeredgecolor=INK, markeredgewidth=0.6, zorder=3, clip_on=False)
    annotate(ax, words, (x, y), offset)
