"""The picture of a series and its changes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib import dates
from matplotlib.axes import Axes

from exactbayes.analysis import Changepoints
from exactbayes.inference import Posterior
from exactbayes.inference.summary import column_name, observed_column
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.output.fields import level_text
from exactbayes.plot.canvas import COLOURS, GREY, ORANGE, canvas, dot, legend, padded, require, scale
from exactbayes.plot.quantities import Quantity, parameter
from exactbayes.statistics.labels import label_text

MOST_DOTS = 20_000
STRIP = 0.24  # of the height, for the probability of change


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
        step, size = math.ceil(len(x) / MOST_DOTS), np.clip(45 / len(x) ** 0.5, 1.2, 4)
        dots = {"markersize": size, "markeredgewidth": 0, "rasterized": len(x) > 1_000}
        ax.plot(x[::step], series[::step], "o", color=GREY, alpha=0.7, **dots)
        entries.append((dot(GREY), f"data (1 in {step:,})" if step > 1 else "data"))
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
    return legend(ax, [*entries, _chances(ax, x, found.prob)])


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
        if wanted.default is not None:
            series = series / found.values.get(wanted.name, 1.0)
    name = observed_column(model, post.reading) or "value"
    return series, parameter(post) if _is_mean(post) else Quantity(name)


def _levels(post: Posterior, level: float) -> list[tuple[Any, ...]]:
    """Each segment's parameter where that is the level of the data, and otherwise the data that it predicts."""
    if post.model.components:
        middle, lower, upper = (x.reshape(len(post), -1).T for x in (post.median(), *post.interval(level)))
        return list(zip(map(label_text, post.model.components), middle, lower, upper, strict=True))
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
