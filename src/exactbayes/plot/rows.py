"""The forest plot: the rows of any table of estimates, each as a point and an interval."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes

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
    scale,
    text,
)
from exactbayes.plot.quantities import Quantity

MOST_NAMED = 40  # rows; more stand in order, unnamed
MOST_DRAWN = 4_000  # of those, evenly spaced
UNLIKE = 200  # rows whose sizes differ by this factor cannot share a scale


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
    draw = _named if len(table) <= MOST_NAMED else _in_order
    handles = draw(ax, table, points, values.get("raw"), quantity, marks)
    estimate = f"{'shrunk ' * ('raw' in values)}estimate, with its {level_text(table.about['level'])} interval"
    low, high = ax.get_xlim() if draw is _named else ax.get_ylim()
    beyond = np.count_nonzero((values["raw"] < low) | (values["raw"] > high)) if "raw" in values else 0
    raw = "raw estimate" + f" ({beyond:,} off the axis)" * bool(beyond)
    legend(ax, list(zip(handles, [estimate, raw], strict=False)))
    return ax


def _named(
    ax: Axes, table: Table, points: Array, raw: Array | None, quantity: Quantity, marks: Sequence[float]
) -> list[Any]:
    places, sizes = np.arange(len(table)), np.abs(points[1:]).max(axis=0)
    is_unlike = raw is None and not quantity.percent and np.fmax.reduce(sizes) > UNLIKE * np.fmin.reduce(sizes)
    middle, lower, upper = points / sizes if is_unlike else points
    bars = ax.hlines(places, lower, upper, color=BLUE, linewidth=2.2, alpha=0.55)
    handles: list[Any] = [(bars, *ax.plot(middle, places, "o", color=BLUE, markersize=5))]
    if raw is not None:
        handles += ax.plot(raw, places, "o", color=ORANGE, markersize=5, markerfacecolor="none", markeredgewidth=1.3)
    ax.set(xlim=_limits([lower, upper], raw, [0.0] if is_unlike else marks), ylim=(len(table) - 0.4, -0.6))
    ax.set_yticks(places, [""] if table.groups is None else [text(label) for label in table.groups.labels])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.grid(axis="y", color=FAINT, linewidth=0.6)
    scale(ax.xaxis, quantity.name + ", each on its own scale" * bool(is_unlike), quantity.percent, quantity.signed)
    if is_unlike:
        ax.set_xticks([0.0])
    for x in [0.0] if is_unlike else marks:
        mark(ax.axvline, x)
    usual = points[1:, np.argsort(upper - lower)[len(table) // 3]]  # one row's digits serve all that share its scale
    for place, (value, *own) in enumerate(points.T):
        ends = own if is_unlike else usual
        beside = {"xycoords": ax.get_yaxis_transform(), "va": "center", "fontsize": SMALL, "color": GREY}
        ax.annotate(stated(value, tuple(ends), quantity.percent, quantity.signed), (1.02, place), **beside)  # type: ignore[arg-type]
    return handles


def _in_order(
    ax: Axes, table: Table, points: Array, raw: Array | None, quantity: Quantity, marks: Sequence[float]
) -> list[Any]:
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
    shown = f" ({len(places):,} of them drawn)" * (len(places) < len(order))
    scale(
        ax.xaxis, f"{len(order):,} {'groups by rank' if is_ranked else 'estimates, highest first'}{shown}", whole=True
    )
    scale(ax.yaxis, quantity.name, quantity.percent, quantity.signed)
    for y in marks:
        mark(ax.axhline, y)
    return [dot(BLUE)] if raw is None else [dot(BLUE), dot(ORANGE)]


def _limits(ends: Any, raw: Array | None, marks: Sequence[float], trim: float = 0.0) -> tuple[float, float]:
    """The intervals, and as much of the raw estimates and the marks as leaves them room."""
    ends = np.ravel(ends)[np.isfinite(np.ravel(ends))]
    low, high = np.quantile(ends, [trim, 1 - trim]) if len(ends) else (0.0, 1.0)
    others = np.append([] if raw is None else raw, marks)
    reach = (1.0 if trim else 4.0) * (high - low)
    return padded(np.append(others[(others > low - reach) & (others < high + reach)], [low, high]))
