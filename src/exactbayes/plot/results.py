"""Pictures of comparisons, rankings and changepoints."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from exactbayes.analysis import Changepoints, Comparison, Ranking, compare
from exactbayes.analysis.comparison.summary import standings
from exactbayes.inference import Posterior
from exactbayes.inference.summary import column_name, observed_column
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.output import Table
from exactbayes.output.fields import chance, level_text
from exactbayes.plot import curves, rows
from exactbayes.plot.beliefs import side_by_side
from exactbayes.plot.canvas import COLOURS, GREY, ORANGE, canvas, dot, legend, mark, padded, require, scale
from exactbayes.plot.curves import Curve, cover, span, widened
from exactbayes.plot.quantities import Quantity, parameter, reach
from exactbayes.statistics.labels import label_text

MOST_DOTS = 20_000
STRIP = 0.24  # of the height, for the probability of change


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
    return side_by_side(canvas(ax), named, quantity, level)


def lift(result: Comparison | Posterior, level: float = 0.95, *, relative: bool = True, ax: Axes | None = None) -> Axes:
    """Each arm against the baseline, with zero marked: the relative lift or, where there is none, the difference."""
    result = _comparison(result)
    if is_crowded(result):
        return lift_rows(result, result.summary(level), relative, ax)
    kind, quantity = _contrast(result, relative)
    shown = []
    for label, colour in zip(result.labels, COLOURS, strict=False):
        if label != result.baseline:
            dist = result.lift(label) if kind == "lift" else result.difference(label)
            name = f"{label_text(label)[:36]}: {chance(result.prob_beats(label))} chance of being better"
            shown.append(Curve(name, dist, colour, shaded=dist.interval(level)))
    ax = canvas(ax)
    mark(ax.axvline, 0.0)
    window = widened(cover([span(curve.dist) for curve in shown]), (0.0, 0.0), np.inf)
    return curves.finish(ax, curves.draw(ax, shown, quantity, window))


def forest(result: Ranking | Posterior, level: float = 0.95, *, ax: Axes | None = None, **questions: Any) -> Axes:
    """Each group's estimate and interval and, for a ranking, its raw estimate. Thousands stand in order, unnamed.

    Further keywords, such as `top` and `per`, go to the result's `summary`.
    """
    require(result, (Ranking, Posterior), "a ranking or a posterior")
    return ranked(result, result.summary(level, **questions), ax)


def ranked(result: Ranking | Posterior, table: Table, ax: Axes | None) -> Axes:
    if isinstance(result, Posterior):
        return rows.of_table(table, parameter(result), ax)
    per = table.about["per"]
    return rows.of_table(
        table, parameter(result.post, per), ax, [] if np.ndim(result.centre) else [result.centre * per]
    )


@quiet
def changepoints(found: Changepoints, level: float = 0.95, *, ax: Axes | None = None) -> Axes:
    """The series with its segments, over the probability that a new one starts at each point."""
    require(found, Changepoints, "the result of changepoints()")
    ax, post = canvas(ax), found.segments
    x = _times(ax, found)
    edges = np.r_[x[0], (x[found.locations - 1] + x[found.locations]) / 2, x[-1]]
    series, quantity = _series(found)
    entries: list[tuple[Any, str]] = []
    heights: list[float] = []
    if series is not None:
        step, size = -(-len(x) // MOST_DOTS), np.clip(45 / len(x) ** 0.5, 1.2, 4)
        dots = {"markersize": size, "markeredgewidth": 0, "rasterized": len(x) > 1_000}
        ax.plot(x[::step], series[::step], "o", color=GREY, alpha=0.7, **dots)
        entries.append((dot(GREY), "data" + f" (1 in {step:,})" * (step > 1)))
        heights += padded(series, 0.0)
    for (name, middle, lower, upper), colour in zip(_levels(post, level), COLOURS, strict=False):
        band = ax.stairs(upper, edges, baseline=lower, fill=True, color=colour, alpha=0.2, linewidth=0)
        entries.append(((band, ax.stairs(middle, edges, baseline=None, color=colour, linewidth=1.8, zorder=3)), name))
        heights += [*middle, np.nanquantile(lower, 0.1), np.nanquantile(upper, 0.9)]
    low, high = padded(heights)
    ax.set_ylim(low, high)
    scale(ax.yaxis, quantity.name, quantity.percent)
    ax.set_yticks([y for y in ax.get_yticks() if low <= y <= high])
    ax.set_ylim(low - (high - low) * STRIP / (1 - STRIP), high)
    legend(ax, [*entries, _chances(ax, x, found.prob)])
    return ax


def is_crowded(result: Comparison) -> bool:
    """Whether the arms are too many, or too unlike, to share one axis as curves."""
    return bool(result.arms.shape) or not curves.fit_together(
        len(result.labels), lambda level: result.arms.column(lambda dist: dist.interval(level))
    )


def lift_rows(result: Comparison, table: Table, relative: bool = True, ax: Axes | None = None) -> Axes:
    kind, quantity = _contrast(result, relative)
    return rows.of_table(table.take(np.flatnonzero(np.isfinite(table[kind]))), quantity, ax, [0.0], kind)


def _comparison(result: Any) -> Comparison:
    return result if isinstance(result, Comparison) else compare(result)


def _contrast(result: Comparison, relative: bool) -> tuple[str, Quantity]:
    """The table's column that measures an arm against the baseline, and its axis."""
    against, percent = f"against {label_text(result.baseline)}", _compared(result).percent
    if relative and result.has_lift.any():
        return "lift", Quantity(f"lift {against}", True, signed=True)
    return "difference", Quantity(f"difference {against}" + ", in percentage points" * percent, percent, signed=True)


def _compared(result: Comparison) -> Quantity:
    posts = [part for part in (result.post, *result.arms.parts) if isinstance(part, Posterior)]
    if posts:
        return parameter(posts[0])
    within = reach(*result.arms.dists)
    return Quantity("value", within == (0, 1), within)


def _times(ax: Axes, found: Changepoints) -> Array:
    """The times as numbers, on an axis that shows them as they were written."""
    times, name = found.times, found.segments.reading.get("time") or "position"
    is_date = times.dtype.kind == "M" or hasattr(times[0], "year")
    x = dates.date2num(times) if is_date else times if times.dtype.kind in "iuf" else np.arange(len(times))
    ax.set_xlim(padded(x, 0.01))
    scale(ax.xaxis, column_name(str(name)), whole=bool(np.all(x % 1 == 0)))
    if is_date:
        ax.xaxis.set_major_locator(locator := dates.AutoDateLocator())
        ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    return np.asarray(x, dtype=np.float64)


def _series(found: Changepoints) -> tuple[Array | None, Quantity]:
    """The observations, for one trial or one unit of exposure: none where they are vectors or labels."""
    model, post = found.model, found.segments
    if model.components:
        return None, parameter(post)
    series = next(iter(found.values.values()))
    for wanted in model.conditions:
        series = series / found.values.get(wanted.name, 1.0) if wanted.default is not None else series
    name = observed_column(model, post.reading) or "value"
    return series, parameter(post) if _is_mean(post) else Quantity(name)


def _levels(post: Posterior, level: float) -> list[tuple[Any, ...]]:
    """Each segment's parameter where that is the level of the data, and otherwise the data that it predicts."""
    if post.model.components:
        columns = zip(
            post.model.components,
            *(x.reshape(len(post), -1).T for x in (post.median(), *post.interval(level))),
            strict=True,
        )
        return [(label_text(name), *values) for name, *values in columns]
    if _is_mean(post):
        return [(f"segment, with its {level_text(level)} interval", post.median(), *post.interval(level))]
    data = _unit_data(post)
    return [(f"segment, with {level_text(level)} of its data", data.median(), *data.interval(level))]


def _is_mean(post: Posterior) -> bool:
    return bool(np.allclose(_unit_data(post).mean(), post.mean(), rtol=1e-9, atol=0, equal_nan=True))


def _unit_data(post: Posterior) -> Any:
    return post.predictive(**{wanted.name: 1.0 for wanted in post.model.conditions})


def _chances(ax: Axes, x: Array, prob: Array) -> tuple[Any, str]:
    """In a strip along the bottom, with its own axis on the right."""
    strip = canvas(ax.inset_axes((0, 0, 1, STRIP - 0.03), sharex=ax))
    seen = prob > 0.002
    stems = strip.vlines(x[seen], 0, prob[seen], color=ORANGE, linewidth=np.clip(350 / len(x), 1.0, 4))
    strip.set(ylim=(0, 1), facecolor=(ORANGE, 0.07))
    strip.set_yticks([0, 0.5, 1], ["0%", "50%", "100%"])
    strip.yaxis.tick_right()
    strip.xaxis.set_visible(False)
    return stems, "probability of a change"
