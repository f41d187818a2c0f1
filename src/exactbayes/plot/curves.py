"""Distributions of one number as curves, in a window that follows their mass."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes

from exactbayes.distributions import Distribution, Mixture
from exactbayes.numerics.elementwise import Array, quiet
from exactbayes.numerics.points import Range
from exactbayes.plot.canvas import INK, ORANGE, annotate, mark, padded, scale
from exactbayes.plot.quantities import Quantity

POINTS = 240  # across the window, and again across a narrow curve's own part of it
MOST_BARS = 120
MOST_UNEQUAL = 15
MOST_CURVES = 6  # more than there are colours go in a forest plot

Window = tuple[float, float]


class Curve(NamedTuple):
    label: str
    dist: Distribution
    colour: Any
    dashes: Any = "-"
    shaded: Window | None = None  # the stretch to fill under it


def span(dist: Distribution) -> Window:
    """Where nearly all the mass is, short of the far reaches of a heavy tail."""
    if isinstance(dist, Mixture) and not dist.is_whole and len(dist.components) <= 20:
        return cover(part for part, share in zip(dist.components, dist.shares, strict=True) if share >= 0.01)
    (low, high), (near_low, near_high) = dist.interval(0.999), dist.interval(0.8)
    reach = 1.5 * max(near_high - near_low, 4.0 * dist.is_whole)
    return max(low, near_low - reach), min(high, near_high + reach)


def fit_together(count: int, intervals: Callable[[float], Any]) -> bool:
    """Whether so many curves, with these intervals, can share one scale of height and all be seen."""
    if count > MOST_CURVES:
        return False
    lower, upper = intervals(0.8)
    return not np.nanmax(upper - lower) > MOST_UNEQUAL * np.nanmin(upper - lower)


def cover(dists: Iterable[Distribution]) -> Window:
    lows, highs = zip(*map(span, dists), strict=True)
    return min(lows), max(highs)


def widened(window: Window, extra: Window, most: float) -> Window:
    """The window with something else in it, unless that would make it more than `most` times as wide."""
    low, high = min(window[0], extra[0]), max(window[1], extra[1])
    return (low, high) if high - low <= most * (window[1] - window[0]) else window


@quiet
def draw(
    ax: Axes, curves: Sequence[Curve], quantity: Quantity, window: Window, marks: Sequence[float] = ()
) -> list[tuple[Any, str]]:
    """Draw the curves on one scale of height, name the axes, and return the entries of a legend."""
    for at in marks:
        window = widened(window, (at, at), 4)
        mark(ax.axvline, at)
    is_whole = all(curve.dist.is_whole for curve in curves)
    low, high = _framed(window, quantity.within, is_whole)
    traces = [_trace(curve.dist, low, high) for curve in curves]
    top = max(_height(curve.dist, y, low, high) for curve, (_, y) in zip(curves, traces, strict=True)) or 1.0
    entries = []
    for place, (curve, (x, y)) in enumerate(zip(curves, traces, strict=True)):
        if curve.dist.is_whole and (high - low) * len(curves) <= MOST_BARS:
            handle = _bars(ax, curve, x, y, place, len(curves))
        else:
            handle = _line(ax, curve, x, np.minimum(y, 2 * top))
            _stems(ax, curve, top, (high - low) * 0.006 * (place - len(curves) + 1))
        entries.append((handle, curve.label))
    ax.set(xlim=(low, high), ylim=(0, 1.08 * top), yticks=[])
    scale(ax.xaxis, quantity.name, quantity.percent, quantity.signed, is_whole)
    if is_whole:
        scale(ax.yaxis, "probability", percent=True)
    ax.spines["left"].set_visible(is_whole)
    return entries


def observed(ax: Axes, values: Array, is_whole: bool) -> tuple[Any, str]:
    """Add some values to a drawn distribution, on its scale: as dots over its bars, or as a histogram behind it."""
    low, high = ax.get_xlim()
    handle: Any
    if is_whole and high - low <= MOST_BARS:
        x, counts = np.unique(values, return_counts=True)
        heights = counts / len(values)
        (handle,) = ax.plot(x, heights, "o", color=ORANGE, markeredgecolor=INK, markeredgewidth=0.6)
    else:
        width = (high - low) / np.clip(4 * math.sqrt(len(values)), 15, 80)
        width, start = (math.ceil(width), math.floor(low) - 0.5) if is_whole else (width, low)
        edges = np.arange(start, high + width, width)
        heights = np.histogram(values, edges)[0] / len(values) / width
        handle = ax.stairs(heights, edges, fill=True, color=ORANGE, alpha=0.45, zorder=0.8)
    ax.set_ylim(top=max(ax.get_ylim()[1], 1.08 * heights.max()))
    beyond = np.count_nonzero((values < low) | (values > high))
    return handle, f"observed ({len(values):,}, {beyond:,} off the axis)" if beyond else f"observed ({len(values):,})"


def _framed(window: Window, within: Range, is_whole: bool) -> Window:
    """With a margin, and out to an end of the range if that is near."""
    if is_whole:
        return window[0] - 0.7, window[1] + 0.7
    low, high = padded(window)
    near = 0.15 * (high - low)
    return within.lower if low - near < within.lower else low, within.upper if high + near > within.upper else high


def _trace(dist: Distribution, low: float, high: float) -> tuple[Array, Array]:
    own = np.clip([span(dist), *(np.add(c, [-4 * w, 4 * w]) for c, w in dist._landmarks()[:8] if w > 0)], low, high)
    points = POINTS if dist.has_cheap_density else POINTS // 2
    narrow = [(a, b) for a, b in own if 0 < b - a < (high - low) / 3]
    x = np.concatenate([np.linspace(a, b, points) for a, b in [(low, high), *narrow]])
    if dist.is_whole:
        x = np.unique(np.round(x))
        return x[(x > low) & (x < high)], dist.pmf(x[(x > low) & (x < high)])
    cuts = [end + side * 1e-9 * (high - low) for end in dist.support for side in (-1, 1) if low < end < high]
    x = np.unique(np.append(x, cuts))
    return x, dist.pdf(x)


def _height(dist: Distribution, y: Array, low: float, high: float) -> float:
    """The highest point worth showing: a density that grows without bound runs off the top."""
    if not np.isinf(y).any():
        return float(np.nanmax(y, initial=0.0))
    edges = np.linspace(low, high, 41)
    return float(np.diff(dist.cdf(edges)).max() / (edges[1] - edges[0]))


def _line(ax: Axes, curve: Curve, x: Array, y: Array) -> Any:
    layer = 2 if curve.dashes == "-" else 3  # dashes lie on top, so that two equal curves both show
    style = {"color": curve.colour, "linestyle": curve.dashes, "linewidth": 1.8, "zorder": layer}
    (line,) = ax.plot(x, np.where(y.any(), y, math.nan), **style)
    if curve.shaded is not None:
        low, high = np.clip(curve.shaded, x[0], x[-1])
        inside = np.concatenate([[low], x[(x > low) & (x < high)], [high]])
        ax.fill_between(inside, np.interp(inside, x, y), color=curve.colour, alpha=0.16, linewidth=0)
    return line


def _bars(ax: Axes, curve: Curve, x: Array, y: Array, place: int, count: int) -> Any:
    low, high = curve.shaded or (-math.inf, math.inf)
    colours = [(curve.colour, 0.85 if low <= k <= high else 0.35) for k in x]
    bars = ax.bar(x + 0.8 * ((place + 0.5) / count - 0.5), y, 0.8 / count, color=colours, linewidth=0)
    return bars[int(y.argmax())] if len(y) else bars


def _stems(ax: Axes, curve: Curve, top: float, shift: float) -> None:
    """A value with a probability of its own is a stem: the full height is certainty."""
    atoms = np.unique(curve.dist._atoms())
    if not len(atoms):
        return
    chances = curve.dist.pmf(atoms)
    ax.vlines(atoms + shift, 0, chances * top, color=curve.colour, linestyle=curve.dashes, linewidth=1.8)
    ax.plot(atoms + shift, chances * top, "o", color=curve.colour, markersize=5)
    if len(atoms) <= 8:
        for atom, chance in zip(atoms, chances, strict=True):
            annotate(ax, f"{chance:.0%}", (atom + shift, chance * top), (-6 if shift else 6, 0))
