"""The forest plot: the rows of any table of estimates, each as a point and an interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from exactbayes.analysis import Ranking
from exactbayes.inference import Posterior
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.output import Table
from exactbayes.output.fields import level_text, stated
from exactbayes.plot.canvas import (
    BLUE,
    FAINT,
    GREY,
    HEIGHT,
    ORANGE,
    SMALL,
    canvas,
    dot,
    legend,
    mark,
    padded,
    require,
    scale,
    text,
)
from exactbayes.plot.quantities import Quantity, parameter

MOST_NAMED = 40  # rows; more stand in order, unnamed
MOST_DRAWN = 4_000  # of those, evenly spaced
UNLIKE = 200  # rows whose sizes differ by this factor cannot share a scale
UNLIKE_ENTRIES = 10  # the same for a vector's entries

Handles = tuple[list[Any], list[Any]]  # for the legend: of the estimates and the raw ones, and of the marks


def forest(result: Ranking | Posterior, level: float = 0.95, *, ax: Axes | None = None, **questions: Any) -> Axes:
    """Each group's estimate and interval and, for a ranking, its raw estimate. Thousands stand in order, unnamed.

    Further keywords, such as `top` and `per`, go to the result's `summary`.
    """
    require(result, (Ranking, Posterior), "a ranking or a posterior")
    return ranked(result, result.summary(level, **questions), ax)


def ranked(result: Ranking | Posterior, table: Table, ax: Axes | None) -> Axes:
    if isinstance(result, Posterior):
        return of_table(table, parameter(result), ax)
    per = table.about["per"]
    typical = [] if np.ndim(result.centre) else [result.centre * per]
    return of_table(table, parameter(result.post, per), ax, typical)


def height(table: Table) -> float:
    """In inches."""
    return max(1.3 + 0.24 * len(table), 2.2) if len(table) <= MOST_NAMED else HEIGHT


@quiet
def of_table(
    table: Table, quantity: Quantity, ax: Axes | None, marks: Sequence[float] = (), column: str = "mean"
) -> Axes:
    """`column` names the estimate. A column "raw" is drawn beside it, to show how far it was shrunk."""
    ax, values = canvas(ax, height(table)), table.values()
    prefix = "" if column == "mean" else f"{column}_"
    points = np.array([values[column], values[f"{prefix}lower"], values[f"{prefix}upper"]])
    is_named, raw = len(table) <= MOST_NAMED, values.get("raw")
    handles, lines = (_named if is_named else _in_order)(ax, table, points, raw, quantity, marks)
    estimate = f"estimate, with its {level_text(table.about['level'])} interval"
    if raw is None:
        return legend(ax, [(handles[0], estimate)])
    low, high = ax.get_xlim() if is_named else ax.get_ylim()
    beyond = np.count_nonzero((raw < low) | (raw > high))
    names = [f"shrunk {estimate}", f"raw estimate ({beyond:,} off the axis)" if beyond else "raw estimate"]
    return legend(ax, [*zip(handles, names, strict=True), *((line, "the typical group") for line in lines)])


def _named(
    ax: Axes, table: Table, points: Array, raw: Array | None, quantity: Quantity, marks: Sequence[float]
) -> Handles:
    places, sizes = np.arange(len(table)), np.abs(points[1:]).max(axis=0)
    ratio = np.fmax.reduce(sizes) / np.fmin.reduce(sizes)
    is_unlike = raw is None and not quantity.percent and ratio > (UNLIKE_ENTRIES if quantity.is_vector else UNLIKE)
    middle, lower, upper = points / sizes if is_unlike else points
    bars = ax.hlines(places, lower, upper, color=BLUE, linewidth=2.2, alpha=0.55)
    handles: list[Any] = [(bars, *ax.plot(middle, places, "o", color=BLUE, markersize=5))]
    if raw is not None:
        handles += ax.plot(raw, places, "o", color=ORANGE, markersize=5, markerfacecolor="none", markeredgewidth=1.3)
    marks = [0.0] if is_unlike else marks
    ax.set(xlim=_limits([lower, upper], raw, marks), ylim=(len(table) - 0.4, -0.6))
    ax.set_yticks(places, [""] if table.groups is None else [text(label) for label in table.groups.labels])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    name = f"{quantity.name}, each on its own scale" if is_unlike else quantity.name
    scale(ax.xaxis, name, quantity.percent, quantity.signed)
    if is_unlike:
        ax.set_xticks([0.0])
    usual = points[1:, np.argsort(upper - lower)[len(table) // 3]]  # one row's digits serve all that share its scale
    for place, (value, *own) in enumerate(points.T):
        words = stated(value, tuple(own if is_unlike else usual), quantity.percent, quantity.signed)
        ax.annotate(words, (1.02, place), xycoords=ax.get_yaxis_transform(), va="center", fontsize=SMALL, color=GREY)
    return handles, [mark(ax.axvline, x) for x in marks]


def _in_order(
    ax: Axes, table: Table, points: Array, raw: Array | None, quantity: Quantity, marks: Sequence[float]
) -> Handles:
    """From the highest estimate to the lowest, or as ranked, with the intervals as a band."""
    is_ranked = "rank" in table.values() and table["rank"][-1] == len(table)
    order = np.arange(len(table)) if is_ranked else np.argsort(-points[0], kind="stable")
    places = np.unique(np.linspace(0, len(order) - 1, MOST_DRAWN).astype(np.intp))
    (middle, lower, upper), x = points[:, order[places]], places + 1
    crowding = len(places) / 150
    ax.vlines(x, lower, upper, color=BLUE, alpha=0.25, linewidth=np.clip(2.2 / crowding, 0.25, 3), rasterized=True)
    dots = {"markeredgewidth": 0, "markersize": np.clip(4 / crowding**0.3, 1.8, 4.5), "rasterized": True}
    ax.plot(x, middle, "o", color=BLUE, zorder=4, **dots)
    if raw is not None:
        raw = raw[order[places]]
        ax.plot(x, raw, "o", color=ORANGE, alpha=0.75, **dots)
    ax.set(xlim=padded(x, 0.015), ylim=_limits([lower, upper], raw, marks, trim=0.01))
    name = "groups by rank" if is_ranked else "estimates, highest first"
    if len(places) < len(order):
        name += f" ({len(places):,} of them drawn)"
    scale(ax.xaxis, f"{len(order):,} {name}", whole=True)
    scale(ax.yaxis, quantity.name, quantity.percent, quantity.signed)
    return [dot(BLUE), dot(ORANGE)], [mark(ax.axhline, y) for y in marks]


def _limits(ends: Any, raw: Array | None, marks: Sequence[float], trim: float = 0.0) -> tuple[float, float]:
    """The intervals, and as much of the raw estimates and the marks as leaves them room."""
    ends = np.ravel(ends)[np.isfinite(np.ravel(ends))]
    low, high = np.quantile(ends, [trim, 1 - trim]) if len(ends) else (0.0, 1.0)
    others = np.append([] if raw is None else raw, marks)
    reach = (1.0 if trim else 4.0) * (high - low)
    return padded(np.append(others[(others > low - reach) & (others < high + reach)], [low, high]))
