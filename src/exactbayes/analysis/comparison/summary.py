"""A comparison as a table, with one sentence to act on."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from exactbayes.analysis.comparison.contrasts import Contrast, Difference, Lift
from exactbayes.distributions import Distribution
from exactbayes.distributions.arguments import fraction, positive
from exactbayes.errors import DataError
from exactbayes.inference.summary import explained
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.output import Field, Table
from exactbayes.output.fields import Style, level_text
from exactbayes.statistics import Groups
from exactbayes.statistics.labels import label_text

if TYPE_CHECKING:
    from exactbayes.analysis.comparison.result import Comparison


@quiet
def table(result: Comparison, level: float, margin: float | None, relative: bool) -> Table:
    arms, tail = result.arms, (1 - fraction("level", level)) / 2
    fields = _own_fields(result, level)
    lifts_only = result.has_interval.get(Lift) and np.all(result.has_lift == (result.baseline_rows >= 0))
    fields += _contrast_fields(result, Difference, tail, "estimate", shown=not lifts_only)
    fields += _contrast_fields(result, Lift, tail, "percent", shown=True)
    if margin is not None:
        fields += _margin_fields(result, positive("margin", margin), relative)
    about = {"level": level, "baseline": result.baseline, "best": result.best}
    plain = Table(fields, _row_labels(result), about=about)
    if result.post is not None:
        plain = explained(result.post, fields, plain.groups, **about)
    direction = "higher" if result.best == "max" else "lower"
    against = f"{label_text(result.baseline)}; {direction} is better"
    if result.post is not None and (meaning := result.post.model.higher_means):
        against += f" (higher means {meaning}; --best sets this)"
    heading = [*plain.heading, ("Against", against)]
    conclusion = _count_winners(result, tail) if arms.shape else _verdict(result, plain.values(), level)
    answer = replace(plain, heading=heading, conclusion=conclusion, find_notes=lambda: result.notes)
    return answer.take(np.lexsort((arms.arm, arms.experiment))) if arms.shape else answer


def standings(result: Comparison, level: float) -> Table:
    """Each arm's own row, without the contrasts, which take most of the time."""
    return Table(_own_fields(result, level), _row_labels(result), about={"level": level})


def _own_fields(result: Comparison, level: float) -> list[Field]:
    arms = result.arms
    lower, upper = arms.column(lambda dist: dist.interval(level))
    return [
        *([] if arms.sizes is None else [Field("n", arms.sizes, "count")]),
        Field("mean", arms.column(lambda dist: dist.mean())),
        Field("sd", arms.column(lambda dist: dist.std()), shown=False),
        Field("lower", lower),
        Field("upper", upper),
        Field("prob_best", result.scores[0], "probability", "P(best)"),
        Field("expected_loss", result.scores[1], "estimate", "loss if chosen"),
    ]


def _contrast_fields(result: Comparison, kind: type[Contrast], tail: float, style: Style, shown: bool) -> list[Field]:
    values = np.full((3, len(result.arms.arm)), math.nan)
    if has_interval := result.has_interval.get(kind, False):
        values = _against_baselines(result, kind, 3, lambda dist: [dist.median(), *dist.interval(1 - 2 * tail)])
    names = (kind.__name__.lower() + end for end in ("", "_lower", "_upper"))
    return [
        Field(name, column, style, shown=shown and has_interval) for name, column in zip(names, values, strict=True)
    ]


def _against_baselines(
    result: Comparison, kind: type[Contrast], count: int, values: Callable[[Distribution], Any]
) -> Array:
    """Some values of every row's contrast with its baseline: NaN for the baselines, and where there is none."""
    arms, found = result.arms, np.full((count, len(result.arms.arm)), math.nan)
    rows = result.challengers(kind)
    for batch in [rows] if len(arms.dists) == 1 else (rows[arms.arm[rows] == arm] for arm in range(len(arms.dists))):
        if len(batch):
            found[:, batch] = np.reshape(values(result.contrast(kind, batch)), (count, -1))
    return found


def _margin_fields(result: Comparison, margin: float, relative: bool) -> list[Field]:
    if relative and not result.has_lift.any():
        raise DataError(result.lift_refusal)

    def chances(dist: Distribution) -> list[Any]:
        beats = dist.prob(above=margin) if result.best == "max" else dist.prob(below=-margin)
        return [beats, dist.prob(above=-margin, below=margin)]

    beats, equal = _against_baselines(result, Lift if relative else Difference, 2, chances)
    size = level_text(margin) if relative else f"{margin:g}"
    return [
        Field("prob_beats", beats, "probability", f"P(better by {size})"),
        Field("prob_equal", equal, "probability", f"P(within {size})"),
    ]


def _row_labels(result: Comparison) -> Groups:
    arms = result.arms
    own = arms.names[arms.arm]
    if not arms.shape:
        return own
    outer = (arms.experiments or Groups(("experiment",), (np.arange(arms.width),)))[arms.experiment]
    return Groups(outer.names + own.names, outer.columns + own.columns)


def _verdict(result: Comparison, values: dict[str, Array], level: float) -> str:
    """It names a winner only where the interval beside it excludes zero, so the two never disagree."""
    names = [label_text(label) for label in result.labels]
    chances, losses, base = values["prob_best"], values["expected_loss"], int(result.baseline_rows[0])
    leader, second = np.argsort(-chances, kind="stable")[:2]
    other = second if leader == base else leader  # the arm whose interval against the baseline is quoted
    chance = f"{_chance(chances[leader])} chance of being best"
    cost = _costs(names, losses, leader, base if leader != base else second)
    if not any(result.has_interval.values()):
        return f"{names[leader]} leads with {chance}{cost}."
    kind = "lift" if result.has_interval.get(Lift) else "difference"
    ends = values[f"{kind}_lower"][other], values[f"{kind}_upper"][other]
    low, high = (f"{100 * end:+.3g}%" if kind == "lift" else f"{end:+.4g}" for end in ends)
    span = f"the {kind} of {names[other]} against {names[base]} is {low} to {high} ({level_text(level)} interval)"
    excludes_zero = ends[0] > 0 or ends[1] < 0
    if excludes_zero and chances[leader] >= (1 + level) / 2:
        return f"Choose {names[leader]}: it has {chance}, and {span}{cost}."
    if excludes_zero and leader != base and (ends[0] > 0) == (result.best == "max"):
        doubt = f"with {chance} it is not yet clear of {names[second]}"
        return f"{names[leader]} beats {names[base]}, as {span}, but {doubt}{cost}."
    lead = f"{names[leader]} leads with {chance}"
    if chances[leader] - chances[second] < 1e-9:
        lead = f"{names[leader]} and {names[second]} each have {chance}"
    return f"No clear winner yet: {lead}, and {span}{'' if excludes_zero else ', which includes zero'}{cost}."


def _count_winners(result: Comparison, tail: float) -> str:
    arms = result.arms
    clear = result.scores[0] >= 1 - tail
    challengers = clear.copy()
    challengers[result.baseline_rows[result.baseline_rows >= 0]] = False
    return (
        f"{clear.sum():,} of the {arms.usable.sum():,} experiments have a clear winner, with a chance of at least"
        f" {level_text(1 - tail)} of being best, and in {challengers.sum():,} of those it is not the baseline."
    )


def _chance(p: float) -> str:
    if p > 0.9995:
        return "more than a 99.9%"
    text = f"{p:.1%}"
    return f"{'an' if text.startswith(('8', '11.', '18.')) else 'a'} {text}"


def _costs(names: list[str], losses: Array, leader: int, rival: int) -> str:
    if not np.isfinite(losses).all():
        return ""

    def loss(arm: int) -> str:
        if losses[arm] <= 1e-6 * losses[rival]:
            return "next to nothing"
        return np.format_float_positional(losses[arm], 2, fractional=False, trim="-")

    first, second = (f"choosing {names[arm]} loses {loss(arm)}" for arm in (leader, rival))
    return f"; {first} on average, and {second}"
