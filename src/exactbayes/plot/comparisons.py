"""Pictures of a comparison."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from exactbayes.analysis import Comparison, Hierarchy, compare
from exactbayes.analysis.comparison.contrasts import Difference, Lift
from exactbayes.analysis.comparison.dependent import no_interval
from exactbayes.analysis.comparison.summary import standings
from exactbayes.errors import AccuracyError
from exactbayes.inference import Posterior
from exactbayes.output import Table
from exactbayes.output.fields import chance
from exactbayes.plot import curves, rows
from exactbayes.plot.beliefs import side_by_side
from exactbayes.plot.canvas import COLOURS, canvas, legend
from exactbayes.plot.curves import Curve, cover, widened
from exactbayes.plot.quantities import Quantity, parameter, reach
from exactbayes.statistics.labels import label_text


def arms(result: Comparison | Posterior, level: float = 0.95, *, ax: Axes | None = None) -> Axes:
    """The arms side by side, each with its interval and its chance of being best."""
    result = _comparison(result)
    quantity = _compared(result)
    if is_crowded(result):
        return rows.of_table(standings(result, level), quantity, ax)
    named = [
        (f"{label_text(label)[:36]}: {chance(best)} chance of being best", result.dist(label))
        for label, best in result.prob_best.items()
    ]
    return side_by_side(ax, named, quantity, level)


def lift(result: Comparison | Posterior, level: float = 0.95, *, relative: bool = True, ax: Axes | None = None) -> Axes:
    """Each arm against the baseline, with zero marked: the relative lift or, where there is none, the difference."""
    result = _comparison(result)
    if not has_lift_curves(result):
        return lift_rows(result, result.summary(level), relative, ax)
    kind, quantity = _contrast(result, relative)
    shown = []
    for label, colour in zip(result.labels, COLOURS, strict=False):
        if label != result.baseline:
            dist = result.lift(label) if kind == "lift" else result.difference(label)
            name = f"{label_text(label)[:36]}: {chance(result.prob_beats(label))} chance of being better"
            shown.append(Curve(name, dist, colour, shaded=dist.interval(level)))
    ax, window = canvas(ax), widened(cover(curve.dist for curve in shown), (0.0, 0.0), np.inf)
    return legend(ax, curves.draw(ax, shown, quantity, window, [0.0]))


def is_crowded(result: Comparison) -> bool:
    """Whether the arms are too many, or too unlike, to share one axis as curves."""
    return bool(result.arms.shape) or not curves.fit_together(
        len(result.labels), lambda level: result.arms.column(lambda dist: dist.interval(level))
    )


def has_lift_curves(result: Comparison) -> bool:
    """A ratio of whole numbers has no density, and a ratio of double integrals takes minutes to trace."""
    is_costly = any(map(_is_double_integral, _posteriors(result)))
    return not (is_costly or any(dist.is_whole for dist in result.arms.dists) or is_crowded(result))


def lift_rows(result: Comparison, table: Table, relative: bool = True, ax: Axes | None = None) -> Axes:
    kind, quantity = _contrast(result, relative)
    return rows.of_table(table.take(np.flatnonzero(np.isfinite(table[kind]))), quantity, ax, [0.0], kind)


def _comparison(result: Any) -> Comparison:
    return result if isinstance(result, Comparison) else compare(result)


def _contrast(result: Comparison, relative: bool) -> tuple[str, Quantity]:
    """The table's column that measures an arm against the baseline, and its axis."""
    against, percent = f"against {label_text(result.baseline)}", _compared(result).percent
    if relative and result.has_interval.get(Lift):
        return "lift", Quantity(f"lift {against}", True, signed=True)
    if not result.has_interval[Difference]:
        raise AccuracyError(no_interval(Difference))
    unit = ", in percentage points" if percent else ""
    return "difference", Quantity(f"difference {against}{unit}", percent, signed=True)


def _posteriors(result: Comparison) -> list[Posterior]:
    return [part for part in (result.post, *result.arms.parts) if isinstance(part, Posterior)]


def _is_double_integral(post: Posterior) -> bool:
    return isinstance(post, Hierarchy) or (post.model.is_joint and post.method == "quadrature")


def _compared(result: Comparison) -> Quantity:
    if posts := _posteriors(result):
        return parameter(posts[0])
    within = reach(*result.arms.dists)
    return Quantity("value", within == (0, 1), within)
